import torch

from biteai.training.distillation.mixing import mix


def test_only_skin_is_mixed_and_what_it_says_is_unmixed_shows_one_photo():
    torch.manual_seed(0)
    # Even rows are plain, so that whatever varies in one came from another photo.
    pixels = torch.randint(60, 200, (400, 32, 32, 3), dtype=torch.uint8)
    pixels[::2] = 120
    is_skin = torch.arange(400) % 8 < 6
    pixels[~is_skin] = 30

    pictures, mixed = mix(pixels, is_skin)

    varies = pictures.flatten(1).std(1) > 0.01
    assert not mixed[~is_skin].any() and 0.25 < mixed[is_skin].float().mean() < 0.5
    assert not varies[::2][~mixed[::2]].any() and varies[::2][mixed[::2]].any()
    assert pictures[~is_skin].sub(30).abs().max() < 0.01
    assert 0 <= pictures.min() <= pictures.max() <= 255
