from pathlib import Path

from biteai.shared.advice.generate.catalogues import sentences_in_use, updated_catalogue
from biteai.shared.advice.languages import LANGUAGES, catalogue_path

for domain, sentences in sentences_in_use(Path.cwd()).items():
    for language in LANGUAGES[1:]:
        path = catalogue_path(language, domain)
        path.write_text(updated_catalogue(language, domain, sentences), encoding="utf-8")
