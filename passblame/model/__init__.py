"""What both processes share: findings, judgements, tensors, and the questions between them."""
