"""Tables, plots and the HTML report, all drawn from a run's record."""
