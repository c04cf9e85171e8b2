"""All that imports TextAttack."""
