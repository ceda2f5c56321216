"""Running IR, and judging one function against another. It uses no pass, so it can judge them all."""
