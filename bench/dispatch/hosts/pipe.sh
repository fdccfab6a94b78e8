#!/usr/bin/env bash
# A relay that reads nothing: the least that a process between an SDK and Claude Code can cost.
exec "$HOOKGATE_CLAUDE" "$@" < <(cat) > >(cat)
