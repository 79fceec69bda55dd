"""The card by which a client finds an agent."""

from importlib.metadata import version

from a2a import types
from a2a.server.request_handlers.response_helpers import agent_card_to_dict
from starlette.requests import Request
from starlette.responses import Response

from gateway.api.endpoint import JsonResponse, own_address, turns_of
from gateway.api.mcp_a2a import purpose

_MODES = ("text/plain", "text/markdown", "application/json", "*/*")


def respond(request: Request) -> Response:
    turns, named = turns_of(request), request.path_params.get("agent")
    agent = turns.chat.agent(turns.agent_name(named))
    base = own_address(request)
    url = f"{base}/a2a/{agent.name}" if named else f"{base}/a2a"
    bearer = types.HTTPAuthSecurityScheme(scheme="bearer", description="THREADLINE_API_TOKEN")
    card = types.AgentCard(
        name=agent.name,
        description=purpose(agent),
        version=version("threadline"),
        supported_interfaces=[
            types.AgentInterface(url=url, protocol_binding="JSONRPC", protocol_version=each)
            for each in ("1.0", "0.3")
        ],
        capabilities=types.AgentCapabilities(streaming=True, push_notifications=False),
        security_schemes={"bearer": types.SecurityScheme(http_auth_security_scheme=bearer)},
        security_requirements=[types.SecurityRequirement(schemes={"bearer": types.StringList()})],
        default_input_modes=_MODES,
        default_output_modes=_MODES,
        skills=[
            types.AgentSkill(
                id=agent.name, name=agent.name, description=purpose(agent), tags=["chat"]
            )
        ],
    )
    return JsonResponse(agent_card_to_dict(card), headers={"Cache-Control": "private, no-cache"})
