from pathlib import Path

from biteai.shared.advice.generate.catalogues import sentences_in_use, updated_catalogue
from biteai.shared.advice.generate.review_page import REVIEW_PAGE, review_page
from biteai.shared.advice.guidance import load_guidance
from biteai.shared.advice.languages import LANGUAGES, catalogue_path

REVIEW_PAGE.write_text(review_page(load_guidance()), encoding="utf-8")
for domain, sentences in sentences_in_use(Path.cwd()).items():
    for language in LANGUAGES[1:]:
        path = catalogue_path(language, domain)
        path.write_text(updated_catalogue(language, domain, sentences), encoding="utf-8")
