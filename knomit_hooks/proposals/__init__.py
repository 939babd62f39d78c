"""The queue of proposals, their recurrence, and what people decided about them."""
