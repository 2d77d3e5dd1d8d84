from biteai.client import Client


def test_browser_and_python_agree_on_real_photos(visit, service, real_photos):
    app, client = visit(service.url), Client()
    app.go_offline()
    same_gate, same_class = [], []
    for path, _ in real_photos("test") + real_photos("test_extra")[::10]:
        expected = client.classify(path, model="student")
        app.choose(path.read_bytes())
        app.press("Check this photo")
        outcome = app.page.locator(".reading, .notice")
        passed = "From the photo" in outcome.text_content()
        same_gate.append(passed == bool(expected.shortlist))
        if passed and expected.shortlist:
            same_class.append(app.top_class() == expected.advice.candidates[0].name)
        app.page.evaluate("location.hash = ''")
    print(f"gate: {sum(same_gate)} of {len(same_gate)}; top class: {sum(same_class)} of {len(same_class)}")
    assert sum(same_gate) / len(same_gate) >= 0.98
    assert sum(same_class) / len(same_class) >= 0.95
