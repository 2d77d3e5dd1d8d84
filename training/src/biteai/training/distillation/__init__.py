"""Online distillation: a fine-tuned expert answers for every view, so no view need be seen twice."""
