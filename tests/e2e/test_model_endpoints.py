"""The model's client against the habits of real endpoints, in each protocol, streamed and not."""

import json
import shutil

import pytest
from rigs.model import FINISH, Ending, ScriptedModel, Status, check, patch
from rigs.model_wire import REASON, WIRES
from rigs.safe_fix import EXAMPLE, REPAIR, configure, repair, run
from rigs.sherpa import sherpa

ALL = (REPAIR, check("tests"), FINISH)


@pytest.fixture
def project(tmp_path):
    return shutil.copytree(EXAMPLE / "project", tmp_path / "project")


@pytest.fixture(params=[(api, streams) for api in WIRES for streams in (True, False)], ids=str)
def play(request, project):
    def played(*script):
        with ScriptedModel(script, *request.param) as model:
            configure(project, model)
            return run(project), model

    return played


def test_tool_calls_mend_it_in_one_reply_after_failures_within_a_200(play):
    failures = Ending("fails"), Status(529)
    done, model = play(*failures, Ending("whole", "I will mend it.", ALL))
    assert done.codes == ["OK"] * 3 and done.status == 0, done.stdout
    assert done.result["usage"] == {"calls": 1, "input_tokens": 100, "output_tokens": 10}
    assert all(
        it.body["stream"] and "apply_patch" in str(it.body["tools"]) for it in model.requests
    )


def test_a_cut_reply_gets_more_room_and_a_refusal_keeps_its_reason(play):
    done, model = play(Ending("cut", '{"action": "fin'), Ending("refused"))
    assert [it.limit for it in model.requests] == [32000, 64000]
    assert f"refused to answer: {REASON}" in done.result["reason"]
    assert ("cyber" in done.result["reason"]) == (model.api == "anthropic")


@pytest.mark.parametrize("api", WIRES)
def test_a_stream_that_breaks_is_not_acted_on(project, api):
    done, model = repair(project, [Ending("breaks", json.dumps(FINISH)), *ALL], api)
    assert done.codes == ["OK"] * 3 and len(model.requests) == 4, done.stdout


def test_actions_are_found_among_prose_and_end_at_the_first_that_fails(project):
    wrong = patch("shop/basket.py", "no such line", "")
    script = [
        f"For `if (a) {{ b(); }}`:\n```json\n{json.dumps(wrong)}\n```\n{json.dumps(FINISH)}",
        f"Perhaps {json.dumps(FINISH)}? No.</think>Here: " + " and ".join(map(json.dumps, ALL)),
    ]
    done, _ = repair(project, script, "anthropic")
    assert done.codes == ["PATCH_CONFLICT", "OK", "OK", "OK"], done.stdout


def test_options_that_a_server_refuses_are_given_up(project):
    complaints = {
        "tools": "registry/small does not support tools",
        "stream_options": "Unrecognized request argument supplied: stream_options",
        "stream": "Your organization must be verified to stream this model.",
        "max_tokens": "Unsupported parameter: 'max_tokens' is not supported with this model.",
    }

    def fussy(request):
        refused = [text for name, text in complaints.items() if name in request.body]
        refused += ["This model's maximum context length is 12000 tokens."] * (request.limit > 9000)
        return Status(400, refused[0]) if refused else "\n".join(map(json.dumps, ALL))

    done, model = repair(project, fussy)
    assert done.status == 0, done.stdout
    assert set(model.requests[-1].body) == {"model", "messages", "max_completion_tokens"}
    assert model.requests[-1].limit == 8000


def test_the_doctor_asks_the_model_and_finds_that_it_has_only_responses():
    with ScriptedModel(["Yes.", Status(401, "wrong key")], "responses") as model:
        env = {**model.env, "SHERPA_MODEL_API": "auto"}
        assert f"scripted answers at {model.url}" in sherpa("doctor", env=env).stdout
        refused = sherpa("doctor", env=env)
    assert refused.status == 2 and "does not accept the key: wrong key" in refused.stdout
