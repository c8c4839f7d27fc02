"""What MCP servers need of the owner."""

from solvent.connectors.mcp.settings import McpSettings
from solvent.gate.needs import NoticeKind

FEATURE = (NoticeKind("mcp", lambda venture, notice: notice.name in venture.settings.named(McpSettings)),)
