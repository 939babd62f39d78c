"""Judging whether a message with no marker is likely to be a correction.

Where a message stands in the conversation counts most, since that holds for any writer.
Wording comes in broad classes, each counted once, in English and Portuguese.
"""

from knomit_hooks.signals import markers, wording

AFTER_REPLY = "after the agent's reply"
MID_TURN = "while the agent was working"
AFTER_STOPPING = "after stopping the agent"
ON_REFUSING = "on refusing a tool call"

_LIKELY = 4
_HEAD_STARTS = {AFTER_REPLY: 0, MID_TURN: 1, AFTER_STOPPING: _LIKELY, ON_REFUSING: _LIKELY}
_CURT_WORDS = 2
_PROSE_EXAMINED = 500
_TERSE_WORDS = 30
_BRIEFING_LENGTH = 900

_NOT = "not/dont/doesnt/didnt/isnt/arent/wasnt/werent/cant/cannot/wont/hasnt/havent/never"
_CUES = wording.Cues(
    verdict=f"""
    wrong; incorrect; incorrectly; mistaken; nope; nah; wtf; ugh; nonsense; overkill; outdated;
    unnecessary; overengineered; overcomplicated; overcomplicating; hacky; ugly; worse; backwards;
    thats/its/theyre/youre not; that/this/it/those/these/they is/are/was/were not;
    that/this/those/these isnt/arent/wasnt/doesnt/didnt/wont; makes no sense;
    {_NOT} what/right/correct/true/quite/good/enough/necessary/needed/supposed;
    {_NOT} make/look/seem/sound/feel sense/right/correct/good; is/are/its/thats/way/bit/looks too;
    too much/many/big/small/long/short/slow/complex/complicated/verbose; the other one/way;
    errado; errada; errou; incorreto; incorreta; nada a ver; nao e/era/foi/eram/sao/faz; pior
    """,
    reminder="""
    i/we said/meant/told/wanted; i/we just/already/only/never/didnt said/told/asked/ask/say/mean;
    i asked; i mean; i/we thought; supposed to; should have/of been/used/done;
    eu disse/pedi/falei/queria; ja disse/falei/pedi; quis dizer; era pra/para
    """,
    blame=f"""
    you {_NOT}; you forgot/missed/broke/removed/deleted/ignored/skipped/misunderstood/keep/left;
    you just/only/also/still/again removed/deleted/changed/broke/did/added/need/have;
    youre missing/using/overthinking/doing; you are missing/using/overthinking/doing/not;
    voce/vc nao/esqueceu/quebrou/apagou/removeu/mudou; esqueceu; faltou
    """,
    failure=f"""
    {_NOT} work/working/worked/fixed/help/showing/loading/appear/appearing/render/rendering;
    {_NOT} seem to; i {_NOT} see; not seeing; no change/difference/effect/luck; no longer;
    still {_NOT}/no/broken/fails/failing/failed/get/getting/see/seeing/shows/showing/happens;
    still the/there/happening/crashes/has/says/looks/same/nothing/empty/having/seems;
    is/its/are/im/theres still; same error/issue/problem/thing/result; does/did nothing;
    nothing happens/happened/changed/changes/shows; broke; stopped working; now it/its/theres;
    now i get/see/cant/dont; now im getting/seeing; failed/fails/failing/broken again;
    nao funciona/funcionou/aparece/apareceu/resolveu/mudou/deu/esta/ta/abre/carrega; quebrou;
    ainda nao/esta/ta/da/aparece; continua dando/com/igual/sem/quebrado; mesmo erro/problema
    """,
    challenge="""
    why did/didnt/are/arent/would/do/dont/have/were/cant you/we/u; why not; why the;
    are you sure; you sure; what are you doing; who said/told/asked; what happened to;
    ^/, shouldnt/isnt/arent/wouldnt/didnt/doesnt/wasnt it/we/that/this/you/the/there/they;
    do/did we really; ^/, dont we/you; por que voce/vc/nao; pq voce/vc/nao; tem certeza
    """,
    redirect="""
    instead; rather than; revert; undo; roll back; rollback;
    put/change/switch/bring it/that/them back;
    shouldnt; should not/never; must not; no need; id rather/prefer; i prefer;
    i/we dont want/need/like/think/use; i/we do not; ^/,/please/but/just/lets dont/never/stop;
    ^/,/please/but do not; ^/,/lets/but not; , no ,; ^ noo/nooo;
    em/ao vez/inves; reverte; reverta; desfaz; desfaca; nao quero/precisa/use/usa/faca/deveria;
    nunca; na verdade; prefiro; , nao
    """,
    hesitation="""
    ^ but/wait/hmm/hm/hmmm/hmmmm/um/umm/uh/huh/eh/well/except/oops/mas/pera/espera/opa;
    ^ hold/hang on; ^ ok/okay/yeah/yes/thanks/good/nice/right/sure but/though;
    ^ * , but/though/except/mas/wait
    """,
    negation=f"{_NOT}; no; nothing; none; neither; nao; nada; nem",
    contrast="but; though; however; actually; although; mas; porem; so que",
    expectation="""
    should; expected; ought; needs/has/have to be; still; again; already; anymore; only; just;
    deveria; devia; deve; tem que; ainda; de novo; ja; apenas
    """,
    fault="""
    missing; broken; fails; failing; failed; crash; crashes; crashed; error; errors; stuck; hangs;
    weird; odd; strange; bad; gone; disappeared; blank; duplicated; confusing; overlaps; cut off;
    is/are/looks/seems off/empty; erro; falha; falhou; faltando; quebrado; sumiu; estranho
    """,
    doubt="why; really; how come; por que; pq; cade",
    revision="""
    remove; delete; drop; rid; simplify; simpler; keep; leave; ^/,/just/please use/move/rename;
    tira; remova; apaga; ^/, usa
    """,
    new_task="""
    ^ now/next/also/add/create/implement/write/commit/push/review/run/lets/explain/agora/cria;
    ^ ok/okay/great/good/perfect/nice/cool/thanks , now/next/lets/commit/can;
    ^ ok/okay/great/good/perfect/nice/cool/thanks now/next/lets/commit
    """,
    approval="""
    ^ yes/yep/yeah/yup/sure/lgtm/perfect/great/awesome/thanks/sim/perfeito/otimo/valeu/y;
    ^ continue/proceed/resume/retry/continua/continuar; go/carry ahead/on; keep going;
    ^ please/ok/okay/sorry continue; ^ * , continue; ^ try again; looks/sounds good; ^ ok/okay , ,
    """,
    own_slip="""
    my bad/mistake/fault; i was wrong; i forgot; sorry; nevermind; never mind; nvm; desculpa;
    foi mal; erro meu; me enganei
    """,
    uncertainty="not sure; dont know; no idea; dont remember; if not; or not; nao sei",
)
_WEIGHTS = {
    **dict.fromkeys(("verdict", "reminder", "blame", "failure", "challenge", "redirect"), 4),
    **dict.fromkeys(("hesitation", "negation", "doubt"), 2),
    **dict.fromkeys(("contrast", "expectation", "fault", "revision"), 1),
    **dict.fromkeys(("new_task", "approval", "uncertainty"), -2),
    "own_slip": -3,
}


def is_likely_correction(text: str, moment: str) -> bool:
    """Judge a message that was sent at `moment`, after the agent had said or done something."""
    words = markers.without_idiom(wording.words_of(_own_prose(text)))
    cues = _CUES.found_in(words)
    if moment == ON_REFUSING:
        # What would open a new task is here what to do instead.
        cues.discard("new_task")
    score = _HEAD_STARTS[moment] + sum(_WEIGHTS[cue] for cue in cues)
    length = sum(word not in (wording.START, wording.PAUSE) for word in words)
    if moment == AFTER_STOPPING and length <= _CURT_WORDS and not cues:
        score -= 1
    # In a short message a "not" is the point. In a long one it is bound to turn up.
    if "negation" in cues and length <= _TERSE_WORDS:
        score += 1
    if len(text) > _BRIEFING_LENGTH:
        score -= 2
    if _annotates_quote(text):
        score += 3
    return score >= _LIKELY


def _own_prose(text: str) -> str:
    """Return how the message begins, leaving out code, quotations and pasted output."""
    lines = wording.without_code(text[: 20 * _PROSE_EXAMINED]).split("\n")
    return "\n".join(filter(_is_prose, lines))[:_PROSE_EXAMINED]


def _is_prose(line: str) -> bool:
    if line.startswith(("  ", "\t", ">", "$ ", "[", "{", "|", "#", "Traceback")):
        return False
    label = line[:40].partition(":")[0]
    return not label.endswith(("Error", "error", "Exception", "ERROR", "FAILED", "warning"))


def _annotates_quote(text: str) -> bool:
    return " <- " in text or " <-- " in text or (text.startswith("> ") and "\n" in text)
