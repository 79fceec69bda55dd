"""Whether Google saw proof that a mail came from the domain in its `From`."""

import re
from dataclasses import dataclass

_GOOGLE = "mx.google.com"
_TOKEN = re.compile(r'\\.|[()";]|\s+|[^\\()";\s]+', re.DOTALL)


@dataclass(frozen=True, slots=True)
class _Result:
    method: str
    verdict: str
    properties: dict[str, str]


def is_googles(header: str) -> bool:
    return re.match(rf"\s*{re.escape(_GOOGLE)}[\s;]", header, re.IGNORECASE) is not None


def proves(header: str, domain: str) -> bool:
    """`header` is Google's `Authentication-Results`."""
    results = [_result(words) for words in _clauses(header.lower())[1:] if words]
    dmarc = [each for each in results if each.method == "dmarc"]
    # Google writes one verdict. A second can only be the sender's text, quoted badly.
    if len(dmarc) > 1 or any(each.verdict == "fail" for each in dmarc):
        return False
    if dmarc and dmarc[0].verdict == "pass" and dmarc[0].properties.get("header.from") == domain:
        return True
    return any(
        _is_aligned(each.properties, domain)
        for each in results
        if (each.method, each.verdict) == ("dkim", "pass")
    )


def _is_aligned(signature: dict[str, str], domain: str) -> bool:
    signer = signature.get("header.d") or signature.get("header.i", "").rpartition("@")[2]
    return "." in signer and f".{domain}".endswith(f".{signer}")


def _result(words: list[str]) -> _Result:
    (method, _, verdict), *rest = (word.partition("=") for word in words)
    return _Result(method, verdict, {name: value for name, _, value in reversed(rest)})


def _clauses(header: str) -> list[list[str]]:
    """The words of each clause, without comments. Nothing, if a comment or quote is unbalanced."""
    clauses: list[list[list[str]]] = [[[]]]
    depth, quoted = 0, False
    for token in _TOKEN.findall(header):
        if token == '"':
            quoted = not quoted
        elif not quoted and token in ("(", ")"):
            depth += 1 if token == "(" else -1
            if depth < 0:
                return []
        elif depth:
            continue
        elif not quoted and token == ";":
            clauses.append([[]])
        elif not quoted and token.isspace():
            clauses[-1].append([])
        else:
            clauses[-1][-1].append(token)
    if depth or quoted:
        return []
    return [["".join(word) for word in clause if word] for clause in clauses]
