"""What every layer needs: errors, files, JSON, git, hashing, text and secrets."""
