"""The lists behind `messages`, to `Conversation` facts."""
