"""Lock files, merged as their tools would write them, and only if the result is consistent."""
