// Package agenttest tests approvals across three processes that share a
// PostgreSQL database behind one URL, as a chat service and as a stateless MCP server.
package agenttest
