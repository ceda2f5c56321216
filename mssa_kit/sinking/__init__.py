"""Value numberings in both directions, the bound on phis, and sinking."""
