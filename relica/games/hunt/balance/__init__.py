"""Balance by simulation: what `relica simulate` measures, judges, fits and draws."""
