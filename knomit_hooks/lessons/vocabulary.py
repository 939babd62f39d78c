"""The small words that grouping and the digest rely on, spelt without accents or apostrophes."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


CLAUSE_BREAKS = _words(", . ; : ! ? ( ) but because since so then mas porque pois")
NEGATIONS = _words(
    """
    no not dont doesnt didnt isnt arent never stop avoid without quit shouldnt mustnt
    cant cannot wont instead rather over nor nao nunca sem evite evita pare vez inves nem
    nicht kein keine statt pas jamais
    """
)
# These rule a thing out, and after a negation ask for it: "don't forget the changelog".
REVERSALS = _words(
    "remove removing drop dropping skip skipping forget forgetting remova tira esqueca esquece"
)
# Too common to count as terms, yet "don't run the migrations" is not "don't write migrations".
ACTS = {
    **dict.fromkeys(("run", "runs", "running"), "run"),
    **dict.fromkeys(("add", "adding", "create", "write", "writing"), "write"),
}
# After a negation, these name what has to come first.
PRECONDITIONS = {
    **dict.fromkeys(("before", "until", "unless", "without"), "before"),
    **dict.fromkeys(("antes", "sem"), "antes"),
}
# These begin what is wanted, even with no comma: "don't use npm use pnpm".
AFFIRMATIONS = _words("use always prefer just usa sempre")
# What follows these is where a rule applies, and is neither wanted nor ruled out.
SETTINGS = _words("for in on inside when while during para em na nas nos quando")
# Any of these shows that a lesson is in Portuguese.
PORTUGUESE = _words("nao nunca sempre sem antes usa evite evita errado voce uma nos para")
# After one of these, an opening "no" was an interjection.
OPENERS = _words(
    "use always just please we i you it its the that thats put keep make run do remove skip usa"
)

FILLERS = _words(
    """
    a about actually add added adding again all already also always am an and any anymore anything
    anywhere are around as at back bad be been being better both by call called can code come comes
    correct could create did directly do does doing done each either else ever every everything
    everywhere file files fine first fix for from get go goes going good got had has have here hey
    hmm how i id if ill im in incorrect inside into is it its ive just keep kept know last let lets
    like look looks made make makes making me mean meant more must my need needs nope now of oh ok
    okay on one ones only or other our ours out please pls prefer project put putting quite really
    redacted remember repo right run running runs said same say see seems should silently some
    something sorry still straight such sure tell telling than thank thanks that thats the their
    them there
    theres these they thing things think this those though time times to told too try u up us use
    used uses using very via wait want wanted was way we well were weve what when where which while
    why will with work working works would write writing wrong yeah yes yet you your youre
    agora ai ainda ao aos aqui as com como da das de deve disse dos e ela ele em errado essa esse
    esta este eu faca favor faz fazer foi isso isto ja mais na nas nos nosso o os ou outra outro
    para pode por pra projeto quando que quero se sempre ser so ta tem um uma usa usamos usar
    usando vc verdade voce
    """
)

SYNONYMS = [
    group.split("/")
    for group in _words(
        """
        directory/folder/dir database/db dependency/dep documentation/doc config/configuration
        javascript/js typescript/ts edit/change/modify/touch/alter old/existing function/method
        delete/erase log/logger environment/env main/master error/exception
        lint/linter format/formatter pr/prs
        """
    )
]

_PAIRS = "before/after above/below enable/disable min/max top/bottom antes/depois"
OPPOSITES = {
    word: opposite
    for pair in _PAIRS.split()
    for word, opposite in (pair.split("/"), pair.split("/")[::-1])
}
# Words that are matched as they are, or that are not the plural they look like.
UNSTEMMED = frozenset(OPPOSITES) | {"https"}

# A message of only these words says yes, thanks or go on.
APPROVALS = _words(
    """
    yes yeah yep yup ya ok okay kk sure fine good great nice cool perfect awesome excellent lgtm
    thanks thank you thx ty please pls plz go ahead on for it do that this continue proceed resume
    keep going carry next done approved agreed agree sounds looks to me all right alright correct
    exactly lets and is its thats very much hi hello
    sim pode isso certo beleza perfeito otimo obrigado obrigada valeu continua continuar por favor
    si vale claro dale gracias perfecto adelante sigue de acuerdo
    oui merci parfait daccord vas continuez super ja danke weiter genau gut passt bitte mach
    """
)
# The same for scripts without spaces. Where one begins another, the longer comes first.
UNSPACED_APPROVALS = """
    ありがとうございます ありがとう お願いします おねがいします お願い おねがい
    続けてください 続けて 進めて いいですね いいね はい うん 了解 では
    好的 好啊 好 可以 是的 继续 繼續 谢谢 謝謝 没问题 沒問題
    감사합니다 고마워 좋아요 좋아 계속해줘 계속해 계속 진행해줘 진행해 그래 네 응 ㅇㅋ ㅇㅇ
""".split()  # noqa: SIM905
