"""Loops as sets: the model of a SCoP, its schedules, and two ways to generate code from them."""
