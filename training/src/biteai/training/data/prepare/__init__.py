"""From archives and class folders to a leak-free CSV of photos."""
