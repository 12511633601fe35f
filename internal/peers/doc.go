// Package peers measures and tests the SDK beside other people's clients and
// servers. It is a module of its own, to keep them out of users' module graphs.
package peers
