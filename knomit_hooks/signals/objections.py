"""Judging whether a message with no marker is likely to be a correction.

Where a message stands in the conversation, and whether the agent then gives way, count most,
since they hold for any writer. Wording comes in broad classes, each counted once, in
English and Portuguese.
"""

from knomit_hooks.signals import markers, wording

AFTER_REPLY = "after the agent's reply"
AFTER_QUESTION = "after the agent's question"
MID_TURN = "while the agent was working"
AFTER_STOPPING = "after stopping the agent"
ON_REFUSING = "on refusing a tool call"

ENOUGH = 4

_HEAD_STARTS = {MID_TURN: 1, AFTER_STOPPING: ENOUGH, ON_REFUSING: ENOUGH}
_CURT_WORDS = 2
_PROSE_EXAMINED = 500
_TERSE_WORDS = 30
_OPENING_LENGTH = 160
_BRIEFING_LENGTH = 900

_NOT = "not/dont/doesnt/didnt/isnt/arent/wasnt/werent/cant/cannot/wont/hasnt/havent/never"
_CUES = wording.Cues(
    verdict=f"""
    wrong; incorrect; incorrectly; mistaken; wtf; ugh; nonsense; overkill; outdated;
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
    ^/,/please/but do not; ,/lets/but not; , no ,; ^ noo/nooo; we never;
    em/ao vez/inves; reverte; reverta; desfaz; desfaca; nao quero/precisa/use/usa/faca/deveria;
    nunca; na verdade; prefiro; , nao
    """,
    denial="^ nope/nah/naw/not",
    counter_fact="""
    ^ its/thats/theyre/theres/should; ^ it/that/this/those/these/they/there is/are/was/were/should;
    ^ it/we/they use/uses/have/has/already/only/always/just; ^ sao/era/eram; ^ isso/esse/essa e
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
    stated_fault="""
    is/are/its/was/keeps broken/failing/crashing/missing/gone/stuck/blank;
    it/that/this fails/failed/crashes/crashed/hangs/errors; esta/ta/ficou quebrado/faltando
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
    ^ continue/proceed/resume/retry/continuar; ^ continua ,; go/carry ahead/on; keep going;
    ^ please/ok/okay/sorry continue; ^ * , continue; ^ try again; looks/sounds good; ^ ok/okay , ,;
    its/thats/is fine/ok/okay/good/great/perfect/working/better; it works/worked
    """,
    own_slip="""
    my bad/mistake/fault; i was wrong; i forgot; sorry; nevermind; never mind; nvm; desculpa;
    foi mal; erro meu; me enganei
    """,
    uncertainty="""
    not sure/yet; dont know/remember/forget/care; no idea; if not; or not; if/when there/theres no;
    if there is/are no; nao sei
    """,
)
_WEIGHTS = {
    **dict.fromkeys(("verdict", "reminder", "blame", "failure", "challenge", "redirect"), 4),
    "denial": 3,
    **dict.fromkeys(("negation", "counter_fact", "stated_fault", "hesitation", "doubt"), 2),
    **dict.fromkeys(("contrast", "expectation", "fault", "revision"), 1),
    **dict.fromkeys(("new_task", "approval", "uncertainty"), -2),
    "own_slip": -3,
}
# In a short message, a "not" or a "broken" is the point. In a long one it is bound to turn up.
_POINTED = frozenset(("denial", "negation", "counter_fact", "fault"))

_CONCESSIONS = wording.Cues(
    admission="""
    youre right/correct; youre * right/correct; you are/were right/correct; you are * right;
    good/great/nice catch; my mistake/bad/fault/apologies; i apologize/apologise; ^/, apologies;
    ^/, sorry; ^/, oops; i was wrong; i misread/misunderstood/overlooked/forgot; i shouldnt have;
    i should have; i stand corrected; tem razao; tem toda razao; tem toda a razao;
    voce esta certo/certa/correto; desculpe; desculpa; erro meu; bem observado
    """,
    yielding="""
    good/fair/great/valid/excellent point; good call; fair enough; ^ fair/right/ah/agreed/true;
    ^ understood/entendi; i see the issue/problem; i see ,; i missed; revert; reverting; undo;
    bom ponto; faz sentido
    """,
)


def score(text: str, moment: str) -> int:
    """Weigh a message that was sent at `moment`. With ENOUGH, it is likely to be a correction."""
    words = markers.without_idiom(wording.words_of(_own_prose(text)))
    cues = _CUES.found_in(words)
    length = sum(word not in (wording.START, wording.PAUSE) for word in words)
    if moment == ON_REFUSING:
        # What would open a new task is here what to do instead.
        cues.discard("new_task")
    elif moment == AFTER_QUESTION:
        # A "no" is here an answer.
        cues -= {"denial", "negation"}
    total = _HEAD_STARTS.get(moment, 0) + sum(_WEIGHTS[cue] for cue in cues)
    if moment == AFTER_STOPPING and length <= _CURT_WORDS and not cues:
        total -= 1
    if length <= _TERSE_WORDS and cues & _POINTED:
        total += 1
    if len(text) > _BRIEFING_LENGTH:
        total -= 2
    return total + 3 * _annotates_quote(text)


def concession(reply: str) -> int:
    """Return what the opening of the agent's reply adds to the score of the message before it."""
    cues = _CONCESSIONS.found_in(wording.words_of(reply[:_OPENING_LENGTH]))
    return ENOUGH if "admission" in cues else 2 * bool(cues)


def moment_after(reply: str) -> str:
    return AFTER_QUESTION if reply.rstrip("*_)").endswith("?") else AFTER_REPLY


def _own_prose(text: str) -> str:
    """Return how the message begins, leaving out code, quotations and pasted output."""
    lines = wording.without_code(text[: 20 * _PROSE_EXAMINED]).split("\n")
    return "\n".join(filter(_is_prose, lines))[:_PROSE_EXAMINED]


def _is_prose(line: str) -> bool:
    if line.startswith(("  ", "\t", ">", "$ ", "[", "{", "|", "#", "Traceback")):
        return False
    # "TypeError: ..." is pasted, and "same error: ..." is typed.
    label, colon, _ = line[:40].partition(":")
    is_label = colon and (" " not in label or label.endswith("Error"))
    return not (is_label and label.lower().endswith(("error", "exception", "failed", "warning")))


def _annotates_quote(text: str) -> bool:
    return " <- " in text or " <-- " in text or (text.startswith("> ") and "\n" in text)
