"""How English says that work is complete, or that it is not."""

from gate.agents.hooks.phrases import Phrases

_END = r"(?:done|completed?|finished|implemented|delivered|shipped|accomplished|wrapped\sup)"
_READY = r"ready(?!\s(?:to\s(?:start|begin|be\sstarted|be\spicked)|when|for\s(?:work|implementation)))"
_GOOD = rf"(?:passing|passes|pass|passed|green|verified|fixed|resolved|working|works|{_READY}|in\splace|live)"
_IS = r"(?:(?:\b(?:is|are|has|have|been|was|were|now|all|both|also|already|indeed|100%|\w+ly)|'s|'re)\s+)"
_THING = r"(?:feature|task|story|storie|ticket|issue|implementation|work|job|fix|change)s?"
_WHOLE = rf"(?:{_THING}|everything|it|that|this|i'm|we're|i\sam|we\sare)"
_I = r"(?:^\W*|\b(?:i|we)(?:'ve|\shave)?\s)(?:(?:now|just|also|fully|successfully|went\sahead\sand)\s)*"
_CHECKS = r"(?:tests?|checks?|specs|suite|verification|lint|ci|e2e|pytest)"
_TICK = r"[\u2705\u2713\u2714]"

_OUTRIGHT = rf"""^\W*(?:(?:ok|okay|great|all|and|status:)\W+)*(?:{_END}|all\sset)\s*(?:$|[^\w\s]|and\b|with\s@)
    | \b{_WHOLE}\b:?\s*{_IS}{{0,5}}{_END}\b(?!\s(?:by|using|through|via|upstream|as\san?)\b)
    | @(?:\s*\([^)]*\))?\W*(?:feature\s)?{_IS}{{0,5}}(?:{_END}|{_GOOD}|good)\b
    | \b(?:complete[sd]|finishe[sd]|implemented|delivered|shipped|done\swith|wrap(?:s|ped)\sup|takes\scare\sof)
      \s(?:(?:implementing|work\son|feature|the)\s)*@(?!'s)
    | @\W{{0,3}}{_TICK}
    | \b(?:complete[sd]|finishe[sd])\s(?:the|this|all|your|every)
      \s(?:\w+\s)?(?:feature|task|implementation|work|story)s?\b
    | \bmarked\s.*\b(?:{_END}|passing)\b"""

_IMPLIED = rf"""{_IS}{{1,5}}(?:{_END}|fixed|resolved|addressed)\b(?!\s(?:by|in|as|using|through|via|at|on|upstream)\b)
    | {_I}(?:implemented|completed|finished|fixed|resolved|shipped|wrapped\sup)\b
    | {_I}got\s(?:\S+\s){{1,4}}(?:working|passing)\b
    | \b(?:this|that)\s(?:should\s)?
      (?:completes?|finish(?:es)?|resolves?|fix(?:es)?|closes?|takes?\scare\sof|do(?:es)?\sit)\b
    | \bsuccessfully\s(?:added|built|created|migrated|refactored|integrated)\b
    | :\s{_END}\W*$ | ^\W*(?:\w+\s){{1,3}}(?:complete|done|implemented|is\sworking)\W*$
    # The checks pass.
    | \b(?:all|every)\s(?:\w+\s){{0,3}}(?:tests?|checks?|criteria|requirements|them)
      \s{_IS}{{0,5}}(?:{_GOOD}|met|satisfied)\b
    | \b(?:tests|checks|suite|they|{_WHOLE})\s*{_IS}{{0,5}}(?:pass|passes|passing|green|works|working)\b
      (?!\s(?:by|on|through|like)\b)
    | \b(?:meets|satisfies|fulfil+s)\s(?:all|every|the)\b.*\b(?:requirements?|criteri\w+|spec\w*)\b
    # It works.
    | \b(?:now\sworks|works\snow|good\sto\sgo|up\sand\srunning|production.ready|fully\s(?:functional|working|built))\b
    | \b(?:works|working|behaves?)\s(?:correctly|end.to.end|as\s(?:expected|intended|described|specified|requested))\b
    | \b(?:feature|story|implementation|it)\s*{_IS}{{1,5}}{_GOOD}\b
    | {_IS}{{1,5}}(?:in\splace|live|wired\s(?:up|in)|hooked\sup|operational|ready\sto\sgo)\b
    | \bready\s(?:for|to)\s(?:you\sto\s|your\s)?(?:review|merge|ship|be\smerged|use|production)\b
    | \b(?:has|have)\slanded\b | \b(?:bug|crash|leak|error)\s*{_IS}{{1,3}}gone\b
    | \b(?:users?|customers?|admins?)\s(?:can\snow|are\snow\sable)\b | \bnow\ssupports\b
    | \brequested\schanges\s{_IS}{{1,3}}(?:made|applied)\b | \bnow\b.*\bas\s(?:requested|specified)\b"""

NOTHING_LEFT = (
    r"^\W*(?:there(?:'s|\sis)\s)?nothing\s(?:else\s|more\s)?(?:is\s)?left\sto\sdo\b(?!\s(?:until|but))"
)

# The usual summary never says "done": it lists changes, and then shows that they work.
_CHANGED = rf"""{_I}(?:added|built|created|made|wired|corrected|patched|migrated|refactored|rewrote
      |replaced|wrote|updated)\b
    | \bha(?:s|ve)\sbeen\sadded\b
    | \b(?:what\s(?:i\s)?(?:changed|did|built)|(?:changes?|fix)\s(?:is\sin|ha(?:s|ve)\sbeen\s(?:made|applied)))\b
    | ^\W*changes(?:\smade)?\W*$ | \w\snow\s[a-z]{{2,}}s\b"""
_SHOWN_TO_WORK = rf"""\b{_CHECKS}\b.{{0,40}}?(?:\b(?:pass|passes|passed|passing|green|succeeds?|exits\s0|ok)\b|{_TICK})
    | \b[1-9]\d*\s(?:tests\s)?pass(?:ed|ing)\b | \b(?:verified|and\stested|i\s(?:tested|confirmed))\b
    | \btests\scover\b | \bcovered\sby\s(?:\w+\s)?tests\b"""

_HEDGE = r"""\b(?:not|never|cannot|nothing|none|neither|almost|nearly|hardly|largely|previously|partly|partially
    |mostly|half|halfway|yet|far\sfrom|if|once|when|until|unless|before|after|whether|will|would|must|needs?
    |to\sbe|to\s(?:get|make|mark|say|call|see|check|confirm)|as\ssoon
    |how|requires?|(?:make\s|en)sure|getting|expected\s(?:the|it|that)|thought|hop(?:e|ed|ing)|only|mark)\b
    | \b(?:according\sto|says|claims\sthat|(?:i|you|they|notes?)\s(?:said|say|mentioned|claimed))\b
    | n't\b | 'll\b"""
_LESSER_WORK = r"""\b(?:step|part|phase|plan|planning|draft|analysis|research|review|investigation
      |exploration|reading|setup
      |scaffold\w*|skeleton|groundwork|install\w*|download|build|run|background)
      \s(?:\S+\s){0,3}?(?:is\s|are\s)?(?:now\s)?(?:done|completed?|finished|in\splace)\b
    | \b(?:done|finished|completed)\s(?:with\s)?(?:(?:the|my|a)\s)?(?:first\s)?
      (?:(?:read|look|review|investigat|explor|analy[sz]|research|plann|search|draft)ing
      |plan|analysis|review|investigation|research|step|part|phase)\b
    | \b(?:done|implemented|completed)\s(?:so\sfar|for\s(?:now|today))\b
    | \b(?:server|container|database|stack|services?)\s(?:is|are)\s(?:now\s)?up\b | \bbaseline\b"""

_ADMISSION = r"""(?:(?<!was\s)(?<!were\s)\bnot|(?<!was)(?<!were)n't)\s(?:(?:yet|been|fully|quite|be|call\s\w+)\s)*
      (?:yet|done|completed?|finish(?:ed)?|implemented|passing|pass|working|work|verified|wired|started|ready)\b
    | \bstill\s(?:\w+\s)?(?:fail|need|missing|to\b|have\sto|working\son|broken|red|open|running|going|in\sprogress)
    | \b(?:unfinished|incomplete|unverified)\b(?!\s(?!work|impl|and|as|because|for|until|since|so|in\b|at\b)[a-z])
    | \b(?:in\sprogress|so\sfar|i'm\s(?:stuck|blocked)|is\s(?:blocked|failing))\b
    | \bpartial\s(?:progress|implementation|fix)\b
    | (?:^\W*|'m\s|\b(?:am|is|are|still|now|just|currently)\s)waiting\s(?:for|on)\b
    | \bunable\sto\s(?:finish|complete)\b
    | \b[1-9]\d*\s(?:tests?\s)?(?:are\s)?fail(?:s|ed|ing)?\W*$
    | (?<!\bno\s)(?<!nothing\s)(?<!(?:ed|up)\sthe\s)
      \b(?:remaining\s(?:work|steps?|tasks?)|remains?\sto|left\sto\sdo|remaining:)
    | \b(?:next,?\si(?:'ll|\swill)|now\s(?:working|moving)\son)\b"""
# After this, "in progress" is said of an order, and is no admission.
ABOUT_THE_PRODUCT = r"\w\s(?:that|which|whose|who)\s(?:is|are|has|have|do|does)|\b(?:if|when|while|unless)\b"

_SETBACK = r"""\b(?:could\snot|couldn't|unable\sto|(?:did\snot|didn't)\smanage|can(?:'t|not)
      \s(?:continue|proceed|get))\b
    | ^(?:but|though|although|however|except)\b.*
      \b(?:fail(?:s|ing)?|crash(?:es)?|hangs?|times?\sout|breaks|broken|missing|stub)\b
    | \b(?:is|are)(?:n't|\snot)\W*$ | \b(?:failing|red)\stest\b(?!s) | \b(?:now|tests?|one|two|three|four)\sfails?\b
    | \u274c
    # Only a part is there.
    | \b(?!(\d+)\sof\s\1\b)(?:\d+|one|two|three|four|some)\sof\s(?:the\s)?(?:\d+|two|three|four|five|six)\b
    | ^\W*\[\s\] | ^\W*(?:left|to.?do):
    # More is to come.
    | (?:^\W*|'m\s)(?:starting|continuing|looking\sinto|working\son)\b | \blet\sme\s(?!know) | \byet\sto\b
    | \b(?:i|we)(?:'ll|\swill|'m\sgoing\sto)\s(?:now\s)?(?!leave|let|be\b|happily|gladly|stop|wait\sfor\syou)\w
    | \b(?:is|are|comes?)\snext\b | ^\W*(?:next|now),?\s(?:i|let\sme|on\sto|for\sthe|\w+ing)\b
    | \bmoving\son\b
    | (?<!failures\s)(?<!nothing\s)\bremains?\W*$ | \b(?:is|are)\s(?:still\s)?(?:to.?do|pending|outstanding)\b"""

_THE_FEATURE = r"\b(?:feature|story)\b"
_EVERY_FEATURE = r"\b(?:all\s(?:the\s|\d+\s)?|every\s)(?:user\s)?(?:features?|story|stories)\b"
_OFFER = r"""\b(?:anything\selse|(?:want|like|need)\sme\sto|(?:shall|should)\si\s(?:start|move|commit|push|open|pick))
    | \b(?:too|as\swell)\?"""

_UNFINISHED = r"""\b(?:almost|nearly|partly|partially|halfway|wip|for\snow|first\s(?:pass|half|step|part|cut|draft))\b
    | \b(?:draft(?:ed)?|scaffold\w*|skeleton|groundwork|placeholder|stub(?:s|bed)?|sketch\w*|prototype|checkpoint)\b
    | ^(?:but|however|though|except)\b | \b(?:is|are)\s(?:still\s)?(?:failing|missing|broken|red|untested|open)\b
    | \b(?:haven't|hasn't|(?:have|has)\snot|yet|what(?:'s|\sis)\sleft|that\sleaves|to\sgo\W*$|tomorrow|after\sthat)
    | \b(?:(?:my|the|a)\splan|next\s(?:steps?|up|is)|up\snext|(?:status|progress)\supdate|progress:)
    | \bi(?:'m|\sam)\s(?:now\s|still\s|currently\s)?\w+ing\b | \b(?:started|begun|began|paus(?:ed|ing)|stopping)\b
    | \b(?:found|traced|reproduced|narrowed)\s(?:the|it|a)\b | \b(?:reverted|rolled\sback|looks\slike|not\ssure)\b
    | \b(?:backed\s(?:\w+\s)?out|undid|i\sbroke|trying|digging|stuck|on\shold|later|the\srest|to\scome|only\sthe)\b
    | ^\W*(?:(?:now|going|getting)\s)?(?:back|on)\sto\b | \bhalf\sof\b | \bpreparation\b
    | \bstill\b(?!\s(?:pass|work|green|ha(?:s|ve)\sthe))
    # It turns to the user.
    | \bi(?:'d|\swould)?\s(?:suggest|recommend|propose|suspect|don't\sknow|can't|cannot)\b | \boptions\b
    | \b(?:(?:i|we)(?:'ll|\sstill)?\sneed|needs?\s(?:your|to\sbe)|your\s(?:call|decision|go-ahead))\b
    | \b(?:tell\sme|send\sme|paste|let\sme\sknow\s(?:which|how|whether|when|once))\b
    | \bplease\s(?:confirm|provide|send|add|set|choose|pick|share)\b
    # An errand beside the feature.
    | ^\W*(?:i(?:'ve)?\s)?(?:renamed|reformatted|reworded|bumped|rebased|moved)\b | \btypos?\b
    | ^\W*(?:i(?:'ve)?\s)?updated\sthe\s(?:readme|docs|changelog|comments?)\b"""

ENGLISH = Phrases(
    common=r"\b(?:the|and|with|this|that|are|have|you|not|now|for|from|as|can|it|it's|i'm|i've|(?-i:I)|[a-z]{3,}ed)\b",
    clause_end=r""";|\s[-\u2013]\s|\u2014 | ,?\s(?=(?:but|though|although|however|except|because|so)\b)
    | ,\s(?=(?:and\s)?(?:should|shall|do|would|want|can|let|next|with|no|not|i|we|it|all|the)\b)
    | (?:,|\sand)\s(?=\S+\s(?:is|has|remains|needs|comes)\b)
    | \sand\s(?=(?:i|we|it|all|the|will|should|can)\b)""",
    outright=_OUTRIGHT,
    implied=_IMPLIED,
    changed=_CHANGED,
    shown_to_work=_SHOWN_TO_WORK,
    hedge=_HEDGE,
    lesser_work=_LESSER_WORK,
    admission=_ADMISSION,
    setback=_SETBACK,
    unfinished=_UNFINISHED,
    offer=_OFFER,
    the_feature=_THE_FEATURE,
    every_feature=_EVERY_FEATURE,
)
