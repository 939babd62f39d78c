"""Corrections and standing rules in each language. Every sentence here is invented."""

import json
import re
import sys
from pathlib import Path

import pytest

from knomit_hooks.lessons.signals import intents, judging, languages
from knomit_hooks.lessons.signals.judging import is_decision, rule_in
from knomit_hooks.lessons.signals.languages import words_of
from tests.support.transcripts import Conversation, proposal_files, queue

CORRECTIONS = {
    "de": [
        "Das ist die falsche Tabelle",
        "das hat nicht geklappt",
        "den linter hast du gar nicht gestartet",
        "Der Export geht immer noch nicht",
        "Warum hast du den Cache gelöscht?",
        "Nimm lieber ein Set",
        "Ich meinte den anderen Knopf",
        "nein, die Spalte bleibt",
    ],
    "es": [
        "ese es el archivo equivocado",
        "el botón sigue sin responder",
        "¿por qué has borrado la caché?",
        "usa un conjunto en vez de una lista",
        "te dije que fuera azul",
    ],
    "fr": [
        "ce n'est pas le bon fichier",
        "jai pas demandé de footer",
        "il fallait garder le cache",
        "l’export ne marche toujours pas",
        "pourquoi tu as supprimé le cache ?",
        "utilise plutôt un ensemble",
        "je t'avais dit en bleu",
        "mauvaise branche",
    ],
    "ja": [
        "そのファイルは違います",
        "ボタンを押しても動かないです",
        "なんでキャッシュを消したの？",
        "リストではなくセットを使って",
        "青にしてと言ったはずです",
    ],
    "ko": [
        "그 파일이 아니야",
        "버튼이 여전히 안 돼요",
        "캐시는 왜 지웠어?",
        "리스트 말고 셋을 써",
        "파란색으로 하라고 했잖아",
    ],
    "zh": [
        "你改错文件了",
        "按鈕還是沒有反應",
        "为什么要删掉缓存？",
        "用集合，不要用列表",
        "我說的是藍色",
    ],
}
OTHER_REPLIES = {
    "de": ["Kein Problem, mach weiter", "Jetzt die Fußzeile", "Wie funktioniert der Export?"],
    "es": ["No hay problema, adelante", "ahora el pie de página", "¿cómo funciona la caché?"],
    "fr": ["pas de souci, vas-y", "maintenant le pied de page", "comment marche le cache ?"],
    "ja": ["問題ないです、続けて", "次はフッターを作って", "二つの違いを教えて"],
    "ko": ["문제 없어, 계속해", "이제 푸터를 만들어 줘", "캐시 구조를 설명해 줘"],
    "zh": ["沒問題，繼續", "不错，接下来做页脚", "缓存是不是放在内存里"],
}
ADMISSIONS = {
    "de": "Du hast völlig recht.",
    "es": "Tienes razón.",
    "fr": "Vous avez raison.",
    "ja": "おっしゃる通りです。",
    "ko": "맞습니다, 제 실수입니다.",
    "zh": "你說得對。",
}
STANDING = {
    "en": [
        "From now on always run the formatter",
        "Always squash before merging.",
        "please never amend a pushed commit",
        "Add the footer. And always use tabs in Makefiles.",
        "Make sure you always update the changelog",
        "Whenever you change the schema, update the fixtures",
        "Going forward, dates are in UTC",
        "Put this in CLAUDE.md: prices are in cents",
        "Could you add to your CLAUDE.md that we deploy on Mondays?",
        "Remember: prices are in cents",
        "Run the formatter before every commit",
        "Update CLAUDE.md to say that prices are in cents",
    ],
    "pt": [
        "A partir de agora rode o formatador",
        "Sempre escreva os commits em inglês",
        "Sempre formate o código",
        "coloca isso no CLAUDE.md",
    ],
    "de": [
        "Ab jetzt schreibst du Commits auf Englisch",
        "Führe vor dem Commit immer die Tests aus",
        "Niemals direkt auf main pushen",
        "ich will dass du immer vorher fragst",
        "Immer zuerst den Linter ausführen",
        "Dokumentiere immer die Funktionen",
        "Schreib das in die CLAUDE.md",
    ],
    "es": [
        "A partir de ahora escribe los commits en inglés",
        "Ejecuta siempre el formateador",
        "Siempre documenta las funciones",
        "Añade esto a CLAUDE.md",
    ],
    "fr": [
        "Désormais, écris les commits en anglais",
        "Lance toujours les tests avant de pousser",
        "Ne pousse jamais sur main",
        "signe toujours tes commits",
        "N'utilise jamais de float pour les prix",
        "Documente toujours les fonctions",
        "Ajoute ça dans CLAUDE.md",
    ],
    "ja": [
        "今後はコミットを英語で書いて",
        "コミットの前に必ずテストを実行してください",
        "mainには絶対にpushしないで",
        "今後テストを先に書いてください",
        "これをCLAUDE.mdに追記して",
    ],
    "ko": [
        "앞으로는 커밋을 영어로 써 줘",
        "커밋 전에 항상 테스트를 실행해 주세요",
        "절대 main에 푸시하지 마",
        "이거 CLAUDE.md에 추가해 줘",
    ],
    "zh": [
        "以后提交信息都用英文",
        "從現在開始提交前先跑測試",
        "永远不要直接推送到 main",
        "每次提交前都要运行格式化",
        "把这条写进 CLAUDE.md",
    ],
}
NO_RULES = [
    "it always fails on Mondays",
    "Always fails on the second run",
    "never mind",
    "next time the job runs it should skip old rows",
    "いつも遅いので原因を調べてください",
    "앞으로 할 일 정리해줘",
    "Never seen that before",
    "I always forget the flag",
    "the spinner never stops",
    "Should we always run the formatter?",
    "in the future we might add coupons",
    "What does CLAUDE.md say about tabs?",
    "As described in CLAUDE.md, add a test",
    "remember that bug from May?",
    "add this\n```\n# Always call close()\nalways run\n```",
    "> Never edit this file\nwhere does that come from",
    "o teste sempre falha",
    "Der Test schlägt immer fehl",
    "el test siempre falla",
    "le test échoue toujours",
    "テストがいつも遅い",
    "正常に動くか確認して",
    "테스트가 항상 느려",
    "절대 경로로 바꿔 줘",
    "我打开了 Always Wrap 选项",
    "In future, we could add coupons",
    "siempre pasa lo mismo",
    "sempre dá erro",
    "nunca lo había visto",
    "j'ai toujours un doute",
    "Sehe immer eine leere Seite",
    "毎回エラーが出て、困っています",
    "总是在这里卡住",
    "部署以后要检查日志",
    "每次运行都会很慢",
]


def each(table):
    return [message for messages in table.values() for message in messages]


def rules(talk):
    return [finding.rule for finding in talk.findings()]


@pytest.fixture
def talk(box):
    return Conversation(box).begin()


def test_corrections_are_likely_in_a_reply_and_nothing_in_a_first_message(box):
    messages = each(CORRECTIONS)

    assert [m for m in messages if rules(Conversation(box).begin().user(m)) != ["likely"]] == []
    assert [m for m in messages if rules(Conversation(box).user(m))] == []


@pytest.mark.parametrize(
    "request_",
    [
        "si le panier n'est pas vide affiche le total",
        "wenn der korb nicht leer ist die summe zeigen",
        "si el carrito no esta vacio muestra el total",
        "保存していない場合は警告を出す",
        "如果没有库存就不显示按钮",
    ],
)
def test_a_negation_in_a_condition_is_no_objection(talk, request_):
    assert rules(talk.user(request_)) == []


def test_other_replies_are_no_corrections(box):
    assert [m for m in each(OTHER_REPLIES) if rules(Conversation(box).begin().user(m))] == []


def test_an_admission_shows_a_plain_statement_to_be_a_correction(box):
    def is_found(reply):
        return rules(Conversation(box).begin().user("zstd, 3 GB").agent(reply)) == ["likely"]

    assert [reply for reply in ADMISSIONS.values() if not is_found(reply)] == []


@pytest.mark.parametrize(
    ("message", "found"),
    [
        ("カートのテストから先に", ["likely"]),
        ("장바구니 테스트부터 먼저", ["likely"]),
        ("сначала тесты для корзины", ["likely"]),
        ("اختبارات السلة أولا", ["likely"]),
        ("ทดสอบตะกร้าสินค้าก่อนอย่างอื่น", ["likely"]),
        ("続けてください", []),
        ("请继续", []),
        ("дальше", []),
    ],
)
def test_an_interrupt_counts_in_any_script(talk, message, found):
    assert rules(talk.call("Bash").interrupt().user(message)) == found


def test_a_question_in_any_script_makes_a_denial_an_answer(box):
    assert rules(Conversation(box).agent("デモも追加しますか？").user("nope")) == []


def test_a_standing_rule_is_found_first_or_later(box):
    messages = each(STANDING)

    assert [m for m in messages if rules(Conversation(box).user(m)) != ["standing"]] == []
    later = {m: rules(Conversation(box).begin().user(m)) for m in messages}
    assert {m: found for m, found in later.items() if found != ["standing"]} == {
        "please never amend a pushed commit": ["likely"]
    }


def test_a_statement_a_question_or_a_quotation_is_no_standing_rule():
    assert [message for message in NO_RULES if rule_in(message)] == []


def test_a_marker_or_a_likely_correction_keeps_its_rule(talk):
    talk.correct("no, always use tabs").correct("you forgot it, always run the formatter")
    talk.user("Always sort the imports").agent("You're right, I missed that.")
    talk.call("Bash").enqueue("Always pin versions").interrupt().user("Always pin versions")

    assert rules(talk) == ["marker", "likely", "likely", "likely"]


def test_a_queued_rule_counts_once(talk):
    talk.call("Bash").enqueue("Always pin versions").deliver("Always pin versions")

    assert rules(talk.enqueue("Always sort the imports")) == ["standing", "standing"]


def test_a_rule_at_the_end_of_a_long_message_is_quoted(box):
    talk = Conversation(box).user(f"{'Build the cart page. ' * 60}From now on, use tabs.")

    assert [finding.text for finding in talk.findings()] == ["From now on, use tabs."]


def test_a_standing_rule_is_filed_under_corrections_unless_markers_only(box):
    talk = Conversation(box).correct("From now on always run the formatter")
    assert talk.scan(env={"KNOMIT_MARKERS_ONLY": "1"})["corrections"] == []

    talk.stop()

    assert [item["signal"] for item in queue(box)] == ["correction"]
    assert "rule=standing" in proposal_files(box)[0].read_text().partition("## Corrections")[2]


@pytest.mark.parametrize(
    ("answer", "decides"),
    [
        ("Use cents", True),
        ("Cents. Is that enough for yen?", True),
        ("Why not both?", True),
        ("how do they differ?", False),
        ("how do they differ", False),
        ("which one is faster", False),
        ("wo ist der unterschied", False),
        ("I'm not sure. What would you pick?", False),
        ("explain the trade-offs first", False),
        ("どう違うんですか", False),
        ("有什么区别？", False),
    ],
)
def test_an_answer_that_asks_back_is_no_decision(answer, decides):
    assert is_decision(answer, ("Decimal", "Why not both?")) == decides


def test_a_question_given_as_an_answer_is_no_intent(talk):
    answers = {"Which type?": "how do they differ?", "Which store?": "SQLite"}
    talk.call("AskUserQuestion").result(toolUseResult={"answers": answers})

    assert [intent["text"] for intent in talk.scan()["intents"]] == ["Which store? → SQLite"]


@pytest.mark.parametrize(
    "reply",
    [
        "La cause racine est que chaque ligne est arrondie séparément.",
        "根本原因は、各行を別々に丸めてから合計していることです。",
    ],
)
def test_a_named_cause_is_an_intent(reply):
    assert intents.insights_in(reply) == [("fix-bug", reply)]


@pytest.mark.parametrize("script", ["latin", "cjk", "hangul"])
def test_every_phrase_can_match_and_every_class_has_a_use(script):
    known = {
        *(f"objection.{name}" for name in (*judging._WEIGHTS, "rule")),
        *(f"insight.{name}" for name in (*intents._MEANINGS, "guess")),
    }
    manual = Path(languages._FOLDER, "README.md").read_text("utf-8")
    for language in languages.written_in(script):
        for name, body in language.sections.items():
            group, _, last = name.partition(".")
            assert (
                name in known
                or group == "alias"
                or re.search(rf"[.\[]{last or group}[\]`]", manual)
            ), name
            if script == "latin" and last and group != "alias":
                phrases = language._phrases(body)
                words = phrases.translate(dict.fromkeys(map(ord, "^,*~/;"), " ")).split()
                assert words_of(" ".join(words))[1:-1] == words, name
                assert not any(p.split()[0][0] in "*~" for p in phrases.split(";")), name


def test_an_english_turn_indexes_no_other_language_and_reads_no_other_script(box):
    talk = Conversation(box).begin().correct("Now add a test for the empty cart")
    program = (
        "import json, sys\n"
        "opened = []\n"
        "sys.addaudithook(lambda event, given: event == 'open' and opened.append(str(given[0])))\n"
        "from knomit_hooks.cli.main import main\n"
        "try: main()\n"
        "finally: print(json.dumps([name for name in opened if '/cues/' in name]))\n"
    )

    done = box.run(sys.executable, "-c", program, "scan", talk.save())

    opened = json.loads(done.stdout.splitlines()[-1])
    assert {name.split(".")[-2] for name in opened} == {"latin"}
    assert [one.code for one in languages.Text("Now add a test for the cart").languages] == ["en"]
