# Every run writes metrics.csv. Nothing leaves the machine.
{}
