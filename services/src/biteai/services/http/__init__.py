"""What every request passes through: API keys, limits, reading of bodies, and errors."""
