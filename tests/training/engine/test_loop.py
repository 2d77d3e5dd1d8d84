import itertools
from dataclasses import replace

import pytest
import torch

from biteai.shared.inference.runtimes import load_onnx
from biteai.training.compression.quantize import fix_int8, simulate_int8
from biteai.training.data.dataset import Dataset
from biteai.training.engine.loop import Schedule, fit
from biteai.training.engine.objective import DataConfig, Objective, ProjectedNet, TrainingSet, architecture_for
from biteai.training.export.onnx_file import export_onnx
from biteai.training.job import Job
from biteai.training.models.attention import AttentionNet

CONFIG = DataConfig(training_size=64, input_size=64, views=5)


@pytest.fixture
def job(made_up_data, tmp_path):
    return Job(Dataset.read([made_up_data]), tmp_path / "bundle", tmp_path / "work", pretrained=False)


def new_run(job, as_in_the_paper=False):
    torch.manual_seed(0)
    trunk = {"trunk": "separable" if as_in_the_paper else "student"}
    model = ProjectedNet(AttentionNet(architecture_for(job.dataset, CONFIG).model_copy(update=trunk)))
    return model, TrainingSet(job, CONFIG, None).task("run", model, Objective())


def test_an_interrupted_run_ends_where_an_unbroken_one_does(job, tmp_path):
    unbroken, task = new_run(job)
    fit(unbroken, task, Schedule(3, 1e-3), replace(job, work=tmp_path / "other"))

    def counted(task, stop_at=None):
        def loss(batch):
            if next(steps) == stop_at:
                raise KeyboardInterrupt
            return task.loss(batch)

        return replace(task, loss=loss)

    steps = itertools.count()
    broken, task = new_run(job)
    with pytest.raises(KeyboardInterrupt):
        fit(broken, counted(task, stop_at=2 * task.loader.batches_per_epoch), Schedule(3, 1e-3), job)
    resumed, task = new_run(job)
    fit(resumed, counted(task), Schedule(3, 1e-3), job)
    assert next(steps) == 3 * task.loader.batches_per_epoch + 1
    torch.testing.assert_close(resumed.state_dict(), unbroken.state_dict())


@pytest.mark.slow
@pytest.mark.parametrize("as_in_the_paper", [False, True])
def test_int8_training_freezes_batch_norm_and_exports_what_it_simulated(job, tmp_path, as_in_the_paper):
    model, task = new_run(job, as_in_the_paper)
    fit(model, task, Schedule(8, 1e-3), job)
    simulate_int8(model.network, per_layer=as_in_the_paper)
    before = {name: value.clone() for name, value in model.state_dict().items()}
    fit(model, task, Schedule(2, 1e-3, freeze_batch_norm=True), job)
    moved = {name for name, value in model.state_dict().items() if not torch.equal(value, before[name])}
    assert any("log_scale" in name for name in moved)
    assert not any("running_" in name for name in moved)

    pixels = next(task.loader.plain())[:3, :64, :64].contiguous()
    simulated = model.network(pixels).served().values()
    fix_int8(model.network)
    path = export_onnx(model.network, CONFIG.training_size, tmp_path / "student.onnx")
    for exported, expected in zip(load_onnx(path)(pixels.numpy()), simulated, strict=True):
        assert exported == pytest.approx(expected.detach().numpy(), abs=1e-4)
    assert path.stat().st_size < 0.992 * 2**20
