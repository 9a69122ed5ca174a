"""What the Messages API accepts: models, betas, limits and links."""
