"""Ways for a person to meet an agent."""
