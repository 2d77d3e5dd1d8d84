"""The `biteai-train` command. Heavy imports wait until a command runs."""

from biteai.shared.commands import new_command
from biteai.training.cli import improving, scoring, stages, workflows

app = new_command("Prepare photos, and train, calibrate and score model bundles. Run a stage again to resume it.")
app.command()(workflows.prepare)
app.command()(stages.gate)
app.command()(stages.teacher)
app.command()(stages.student)
app.command()(stages.svd)
app.command()(stages.ensemble)
app.command()(stages.expert)
app.command()(scoring.calibrate)
app.command()(scoring.evaluate)
app.command("all")(workflows.everything)
app.command()(workflows.reproduce)
app.command()(improving.finetune)
app.command()(improving.compare)
