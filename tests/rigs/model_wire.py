"""How each protocol puts a scripted reply, as one body and as the events of a stream."""

import json
from types import SimpleNamespace

REASON = "I will not."


def calls_of(reply):
    """Each tool's name with its arguments."""
    return [(it["action"], {k: v for k, v in it.items() if k != "action"}) for it in reply.calls]


def halves(text):
    return text[:5], text[5:]


def chat_body(reply):
    functions = [{"name": name, "arguments": json.dumps(it)} for name, it in calls_of(reply)]
    message = {"content": f"<think>Let me see.</think>\n{reply.text}"}
    if functions:
        message["tool_calls"] = [{"type": "function", "function": it} for it in functions]
    if reply.how == "refused":
        message = {"content": None, "refusal": REASON}
    reason = "length" if reply.how == "cut" else "stop"
    usage = {"prompt_tokens": 100, "completion_tokens": 10}
    return {"choices": [{"message": message, "finish_reason": reason}], "usage": usage}


def chat_events(reply):
    body = chat_body(reply)
    (choice,) = body["choices"]
    key = "refusal" if reply.how == "refused" else "content"
    deltas = [{key: half} for half in halves(choice["message"][key])]
    for index, (name, arguments) in enumerate(calls_of(reply)):
        first, rest = halves(json.dumps(arguments))
        for function in ({"name": name, "arguments": first}, {"arguments": rest}):
            deltas.append({"tool_calls": [{"index": index, "function": function}]})
    events = [{"choices": [{"delta": delta, "finish_reason": None}]} for delta in deltas]
    end = {"choices": [{"delta": {}, "finish_reason": choice["finish_reason"]}]}
    return [*events, end, {"choices": [], "usage": body["usage"]}]


def messages_body(reply):
    content = [{"type": "thinking", "thinking": "Let me see."}]
    content += [{"type": "text", "text": half} for half in halves(reply.text)]
    content += [{"type": "tool_use", "name": name, "input": it} for name, it in calls_of(reply)]
    reason = {"cut": "max_tokens", "refused": "refusal"}.get(reply.how, "end_turn")
    details = {"category": "cyber", "explanation": REASON} if reply.how == "refused" else None
    usage = {"input_tokens": 30, "cache_read_input_tokens": 70, "output_tokens": 10}
    return {"content": content, "stop_reason": reason, "stop_details": details, "usage": usage}


def messages_events(reply):
    body = messages_body(reply)
    events = [
        {"type": "message_start", "message": {"usage": {**body["usage"], "output_tokens": 1}}}
    ]
    for index, block in enumerate(body["content"]):
        kind = block["type"]
        if kind == "tool_use":
            start, parts = {**block, "input": {}}, halves(json.dumps(block["input"]))
            deltas = [{"type": "input_json_delta", "partial_json": it} for it in parts]
        else:
            start, deltas = {**block, kind: ""}, [{**block, "type": f"{kind}_delta"}]
        events.append({"type": "content_block_start", "index": index, "content_block": start})
        events += [{"type": "content_block_delta", "index": index, "delta": it} for it in deltas]
    end = {key: body[key] for key in ("stop_reason", "stop_details")}
    events.append({"type": "message_delta", "delta": end, "usage": {"output_tokens": 10}})
    return [*events, {"type": "message_stop"}]


def responses_body(reply):
    said = {"type": "output_text", "text": reply.text}
    said = {"type": "refusal", "refusal": REASON} if reply.how == "refused" else said
    thought = {"type": "reasoning", "content": [{"type": "reasoning_text", "text": "{}"}]}
    output = [thought, {"type": "message", "content": [said]}]
    for name, arguments in calls_of(reply):
        output.append({"type": "function_call", "name": name, "arguments": json.dumps(arguments)})
    is_cut = reply.how == "cut"
    return {
        "status": "incomplete" if is_cut else "completed",
        "incomplete_details": {"reason": "max_output_tokens"} if is_cut else None,
        "error": None,
        "output": output,
        "usage": {"input_tokens": 100, "output_tokens": 10},
    }


def responses_events(reply):
    body = responses_body(reply)
    return [
        {"type": "response.created", "response": {"status": "in_progress", "output": []}},
        {"type": "response.output_text.delta", "delta": reply.text},
        {"type": f"response.{body['status']}", "response": body},
    ]


WIRES = {
    "openai": SimpleNamespace(
        accepts=lambda request, roles, turns: (
            request.path == "/v1/chat/completions" and roles == ["system", *turns]
        ),
        body=chat_body,
        events=chat_events,
        failure={"error": {"code": 502, "message": "The provider is away."}},
    ),
    "anthropic": SimpleNamespace(
        accepts=lambda request, roles, turns: (
            request.path == "/v1/messages"
            and request.headers["anthropic-version"] == "2023-06-01"
            and roles == turns
        ),
        body=messages_body,
        events=messages_events,
        failure={"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}},
    ),
    "responses": SimpleNamespace(
        accepts=lambda request, roles, turns: (
            request.path == "/v1/responses" and request.body["store"] is False and roles == turns
        ),
        body=responses_body,
        events=responses_events,
        failure={"type": "error", "code": "server_error", "message": "Try again."},
    ),
}
