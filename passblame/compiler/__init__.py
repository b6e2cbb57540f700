"""Drives IREE's real tools: releases, flags, phases, dumps, replays and runs."""
