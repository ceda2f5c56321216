"""Grading a class: from what was handed in, to scores, feedback and gradebooks."""
