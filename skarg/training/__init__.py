"""What the neural estimators share. Nothing here is public."""
