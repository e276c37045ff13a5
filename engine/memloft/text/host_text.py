"""Leave out what nobody said: a host's additions to a prompt, and a model's reasoning in a reply.

Only a tag's name tells a host's element from XML that the user pasted, so the names are listed, by family.
"""

import re

_ADDED = re.compile(
    r"system[-_](?:reminder|notification)|ide_\w+|(?:local-command|bash)-(?:input|std\w+|caveat)"
    r"|command-(?:name|message)|[\w-]+-hook|hook_context|task-notification|turn_aborted"
    r"|environment_(?:context|details)|user_(?:instructions|info|shell_command)|additional_data|attached_files"
)
# A host wraps these around the user's own words.
_WRAPPER = re.compile("user_query|command-args")
_REASONING = re.compile("think|thinking|thought|reasoning")
_CODE_OR_TAG = re.compile(
    r"(?P<fence>```++|~~~++)(?:.*?(?P=fence)|.*+)|`[^`\n]{1,520}+`"
    r"|<(?P<closes>/)?(?P<name>[A-Za-z][\w:.-]{0,60}+)(?:\s[^<>]{0,300}+)?>",
    re.DOTALL,
)


def without_host_text(text: str) -> str:
    """The text less those elements. Code, pasted XML or HTML, and a tag that is only spoken of all stay."""
    last_closed = {tag[1]: tag.start() for tag in re.finditer(r"</([\w:.-]{1,61})>", text)}
    kept: list[str] = []
    seen: set[str] = set()
    done = place = 0
    while tag := _CODE_OR_TAG.search(text, place):
        name, start, place = tag["name"], tag.start(), tag.end()
        if not name:
            continue
        lead = text[max(done, start - 40) : start]
        opens_text = start - done <= len(lead) and not lead.strip()
        opens_line = opens_text or lead.rstrip(" \t").endswith("\n")
        is_added, is_reasoning = _ADDED.fullmatch(name), _REASONING.fullmatch(name)
        cut_to = None
        if _WRAPPER.fullmatch(name):
            cut_to = place
        elif tag["closes"]:
            # Some models' templates supply the opening tag, so the reply begins inside the reasoning.
            is_spoken_of = not opens_line and text[place : place + 1] not in "\r\n" and _is_set_off(text, tag)
            if name == "think" and name not in seen and not is_spoken_of:
                kept, done = [], place
        elif last_closed.get(name, -1) >= place:
            closing = text.index(f"</{name}>", place)
            end = closing + len(name) + len("</>")
            is_ours = is_added or (is_reasoning and (opens_text or (opens_line and name == "think")))
            if is_ours and (opens_line or text[place:closing].strip(" .…")):
                cut_to = end
            elif opens_line:  # pasted markup, with all that it holds
                place = end
        elif (is_added and opens_line) or (is_reasoning and opens_text):
            cut_to = None if text[place : place + 1] == " " else len(text)
        seen.add(name)
        if cut_to is not None:
            kept.append(text[done:start])
            done = place = cut_to
    return ("".join(kept) + text[done:]).strip() if done else text


def _is_set_off(text: str, tag: re.Match[str]) -> bool:
    """Whether spaces or quotation marks make the tag a word of a sentence."""
    return text[tag.start() - 1] in " \"'“「(" or text[tag.end()] in " \"'”」)"
