"""What every layer needs: errors, limits, files, JSON, git and local state."""
