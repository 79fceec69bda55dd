"""What users import from `gateway`."""

from gateway.app import create_app
from gateway.embedding import AgentService, ChatService
from gateway.errors import ConfigError
from runtime.agent import Agent
from runtime.builtin_hooks.multimodal import analyze_attachments
from runtime.errors import Halt, RunFailure
from runtime.files import File
from runtime.hooks import PostHook, PreHook, offered_tools
from runtime.local import local_runner
from runtime.local.turn import Turn
from runtime.questions import Question
from runtime.requests import (
    AgentReply,
    AgentRequest,
    AgentRequestAny,
    AgentRequestFile,
    AgentRequestImage,
    AgentRequestText,
    Caller,
    ChatRequest,
)
from runtime.runner import RunInput, Runner
from runtime.runners import remote_runner
from runtime.runtime import Runtime
from runtime.session import Session

__all__ = [
    "Agent",
    "AgentReply",
    "AgentRequest",
    "AgentRequestAny",
    "AgentRequestFile",
    "AgentRequestImage",
    "AgentRequestText",
    "AgentService",
    "Caller",
    "ChatRequest",
    "ChatService",
    "ConfigError",
    "File",
    "Halt",
    "PostHook",
    "PreHook",
    "Question",
    "RunFailure",
    "RunInput",
    "Runner",
    "Runtime",
    "Session",
    "Turn",
    "analyze_attachments",
    "create_app",
    "local_runner",
    "offered_tools",
    "remote_runner",
]
