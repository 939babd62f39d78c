"""Finding lessons in conversations, queueing them, and recording what people decide."""
