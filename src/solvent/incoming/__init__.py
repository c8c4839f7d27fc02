"""What mail and forms share: reading a stranger's message, giving it to the agent, and holding it for the owner."""
