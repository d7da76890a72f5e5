"""How languages other than English say that work is complete, or that it is not.

These need not catch every claim: after a change, a message that reads as neither is asked about.
"""

# ruff: noqa: RUF001 (these letters and marks are not Latin ones mistyped)

from gate.agents.hooks.phrases import Phrases

_RU_DONE = r"(?:готов|сделан|заверш[её]н|закончен|выполнен|реализован)[аоы]?\b"
_RUSSIAN = Phrases(
    common=r"""^(?![\s\S]*[іїєґўјљњ])[\s\S]*?[а-я]{3} | [ыэё] | \b(?:что|как|это|теперь|сейчас|если|еще|можно)\b""",
    clause_end=r",\s(?=(?:но|а|однако|хотя|все|всё|остал\w+)\b)",
    outright=rf"""^\W*(?:вс[её]\W+)?{_RU_DONE}\s*(?:$|[^\w\s])
    | (?:\b(?:задача|работа|фича|функция|функциональность|реализация|вс[её]|задачи|фичи|функции)|@)
      \W+(?:(?:полностью|уже|теперь|успешно)\s)*{_RU_DONE}
    | \b(?:закончил|завершил|выполнил|реализовал|сделал)а?\s(?:задачу|фичу|работу|реализацию|@)""",
    implied=rf"""\b{_RU_DONE} | \b(?:реализовал|исправил|починил)а?\b | \bисправлен[аоы]?\b
    | \b(?:тесты|проверки)\s(?:\w+\s){{0,2}}(?:проходят|прошли|пройдены|зел[её]ные)
    | \b(?:теперь|вс[её])\s(?:\w+\s){{0,2}}работает | \bможно\s(?:мержить|вливать|сливать)""",
    hedge=r"\b(?:не|если|когда|почти|частично|наполовину|будет|будут|чтобы|только|якобы|после)\b",
    lesser_work=r"\b(?:план|анализ|черновик|шаг|этап|часть|каркас|заготовк|набросок|исследовани)\w{0,2}\b",
    admission=r"""\bне\s(?:\w+\s)?(?:готов|сделан|заверш|законч|реализова|проход[ия]т|работает|подключ[её]н)
    | \b(?:ещ[её]|пока)\s(?:что\s)?(?:не|нет|пада)\w* | \bв\s(?:процессе|работе)\b
    | (?<!не\s)\bоста(?:лось|ётся|ется|лись|лся|лась|ются)\b""",
    setback=r"""\bне\s(?:удалось|уда[её]тся|получ\w+|могу|смог\w*) | (?<!не\s)\b(?:пада[ею]т|упал[иа]?)\b
    | \b(?:дальше|далее|затем|следующ\w+\sшаг\w*|перехожу|приступаю|продолж[уа]\w*|займусь|начинаю)\b""",
    unfinished=r"""\b(?:почти|частично|пока|наполовину|половин\w|временно|заглушк\w+|по-прежнему
      |красны[йе]|вс[её]\sещ[её]
      |но|однако|сначала|потом|следом|впереди|предстоит|позже|завтра|на\sочереди|не\s(?:хватает|трогал|успел|добрал)\w*
      |нач[ан]\w{1,2}|жду|работаю|разбираюсь|смотрю|ищу|пишу|делаю|выясняю|проверяю|предлагаю|похоже|вариант\w*
      |добавлю|напишу|сделаю|проверю|сообщу|возьмусь|подключу|вернусь|перейду|допишу|попробую|буду
      |наш[её]л|воспроизв[её]л|откатил|переименовал|опечатк\w+|заблокирован\w*|застрял\w?|упира\w+|уп[её]рся
      |(?:пришли|покажи|скинь|дай|(?:под)?скажи|уточни|подтверди|выбери)(?:те)?|пожалуйста|нуж(?:ен|на|но|ны)|надо)\b
    | \b(?:правда|хотя|кроме|лишь|остальн\w+|(?:один|одна|дв[ае]|три|четыре)\s(?:\w+\s)?из|давайте|набросал|наметил
      |сломал\w*|ломает\w*|зависает|валится|вернул|убрал|пробую|сейчас\s\w+[ую]|дойд[уё]т?|отложил|прерыва\w+
      |не\s(?:знаю|понял|понимаю|уверен|вижу|ясно|проверял|проверен\w?|написан\w?|запуска\w+
      |собира\w+)|неясно|непонятно)\b
    | \b(?:берусь|возвращаюсь|занимаюсь|собираюсь|планирую|двигаюсь|подготов\w+|напишите|сообщите
      |мешает|требуется)\b""",
    offer=r"""что-(?:то|нибудь)\sещ[её] | \b(?:хотите|следующ\w+|закоммитить|запушить|пул-реквест|pr)\b""",
    the_feature=r"\b(?:фич[ау]|функция|функциональность)\b",
    every_feature=r"\bвсе\s(?:фичи|функции|задачи)\b",
)

_ZH_DONE = r"(?:完成|实现|實現|做完|做好|搞定|完工)"
_CHINESE = Phrases(
    common=r"[\u4e00-\u9fff]",
    clause_end=r"[；，]",
    outright=rf"""^\W*(?:已经?|已經|全部|都)*(?:完成|做完|做好|搞定)[了啦]?\W*$
    | (?:功能|任务|任務|工作|需求|开发|全部|@)\s?(?:现已|已经?|已經|均|都|全部)*{_ZH_DONE}(?:了|完毕|完成)?(?:\W*$|并)
    | (?:已经?{_ZH_DONE}了?|{_ZH_DONE}了)\s?(?:@|[该此这]个?(?:功能|任务))""",
    implied=rf"""(?:已经?|已經)(?:全部|成功)?(?:{_ZH_DONE}|修复|修復|修好|解决|就绪|上线) | {_ZH_DONE}了
    | (?:测试|測試|检查|用例)\w{{0,5}}(?:通过|通過|全绿) | 可以合并 | 正常(?:工作|运行|使用)""",
    hedge=r"[未没沒不] | 如果|一旦|等到|之后|才能|将|几乎|差不多|部分|一半|需要|为了",
    lesser_work=r"计划|方案|草稿|初稿|骨架|脚手架|调研|第[一二三\d]+(?:步|阶段|部分)",
    admission=rf"""(?:未|没有?|沒有?|不能)(?:全部|完全)?(?:{_ZH_DONE}|通过|通過|开始|接入)
    | [还還仍尚](?:然|是)?(?:没|沒|未|需|差|剩|在|缺|要|有.{{0,12}}(?:失败|没|未|待)) | 进行中|剩下|剩余工作""",
    setback=r"""(?:测试|用例|构建|迁移)\w{0,4}(?:失败|失敗|报错) | 我?(?:暂时|目前)无法|我无法|无法继续|卡在
    | 接下来|接下來|下一步|^\W*(?:我|目前|现在)?正在|稍后""",
    unfinished=r"""(?:请|麻烦).{0,12}(?:提供|确认|告诉|告知|选择|决定|先|发|贴|给我) | 需要[您你]|等[您你待]|麻烦
    | 确认后|我们?(?:需要|会|将|先|再|在(?!.*了)|建议|打算|准备|继续) | 没法|没办法|思路|怀疑|可能是|两种|不过|但是|^但
    | 暂[时未]|目前只|只是|占位|临时
    | 初步|(?<!全)部分|一半|差不多|开始|进度|然后|随后|回头|明天|还[没差剩缺得]|待[办补定]
    | 排查|复现|定位到|原因是|回滚|撤销|重命名|改名|错别字|拼写
    | 还不|尚|仍|不清楚|不确定|不知道|找不到|查不到|另外[一两二三几\d]|其余|[里中]有?[一两二三四\d]个|只[有做完写支]
    | 搭了|框架|雏形|^先|撤回|还原|再试|试试|换个|导致|报错|跑不[通起]|卡住|超时了|虽然|可是|稍等|暂停|之后再|晚点
    | 现在(?:去|来|回|开始|处理|做|写) | 下面(?:进入|来|开始|做|写|是要) | 回[去到]|着手|转[去向到]
      |做准备|告诉我|起不来|连不上""",
    offer=r"还有(?:什么|其他|别的)|还需要(?:我|什么|其他)|需要我|要我|下一个",
    the_feature=r"功能",
    every_feature=r"(?:所有|全部)的?(?:功能|任务)",
)

_JAPANESE = Phrases(
    # Japanese has Chinese characters too, so each of those before a kana counts here as well.
    common=r"[\u3040-\u30ff] | [\u4e00-\u9fff](?=.{0,30}[\u3040-\u30ff])",
    clause_end=r"(?<=が)、|(?<=けど)、",
    outright=r"""^\W*(?:完了(?:しました|です)?|できました|終わりました)\W*$
    | (?:機能|タスク|作業|実装|対応|@)\s?[はがをも]?(?:すべて|全て)?(?:完了|完成)
      (?:しました|です|しています|し、|\W*$)""",
    implied=r"""(?:実装|修正|完了|完成|対応)(?:しました|済み) | ようになりました
    | テスト.{0,10}(?:通りました|通っています|通ります|(?:パス|成功|通過)し(?:ました|ています))""",
    hedge=r"たら|れば|ほぼ|一部|半分|まだ",
    lesser_work=r"計画|調査|下書き|ステップ|雛形|ひな形|骨組み|方針",
    admission=r"""まだ|未(?:完了|完成|実装|対応|着手)|途中|作業中|残って(?!いません)|残りは
    | (?:完了|完成|実装|終わっ|通っ)し?ていません""",
    setback=r"できませんでした|進められません|失敗し(?:ています|ます|ました)|落ちて|次[はに]|これから|続けて|続いて",
    unfinished=r"""(?:教えて|指定して|共有して|選んで|設定して|送って|貼って)ください|必要(?:です|があります)
    | 予定|[査認行装]中|ほぼ|一部|半分|誤字|原因|戻しました|ただし|ですが|ますが|仮の|スタブ|まず|お願いします""",
    offer=r"他に|ほかに|次の",
    the_feature=r"機能",
    every_feature=r"(?:すべて|全て)の(?:機能|タスク)",
)

_ES_DONE = r"(?:list|hech|terminad|completad|complet|finalizad|implementad)[oa]s?\b"
_SPANISH = Phrases(
    common=r"[ñ¿¡] | \b(?:el|los|las?|del?|en|un|una|que|para|por|con|y|ya|pero|ahora|está|aún|hay)\b | ción\b",
    clause_end=r",?\s(?=(?:pero|aunque|sin\sembargo)\b) | ,?\s(?=¿)",
    outright=rf"""^\W*(?:todo\s)?(?:listo|hecho|terminado|completado)\s*(?:$|[^\w\s])
    | (?:\b(?:tarea|funcionalidad|función|implementación|trabajo|todo)|@)
      \s(?:(?:ya|está|quedó|queda|ha\ssido)\s)*{_ES_DONE}""",
    implied=rf"""\b(?:está|están|quedó|queda|he)\s(?:\w+mente\s)?(?:{_ES_DONE}|corregid|arreglad|resuelt)
    | \b(?:implementé|terminé|completé|corregí|arreglé)\b | \b(?:ya|ahora)\sfunciona
    | \b(?:pruebas|tests)\s(?:\w+\s)?(?:pasan|pasaron|en\sverde) | \bpasan\stod[oa]s""",
    hedge=r"\b(?:no|si|cuando|casi|parcialmente|una\svez|solo|sólo|según)\b",
    lesser_work=r"\b(?:plan|borrador|análisis|esqueleto|primer\spaso|primera\sparte|paso\s\d)\b",
    admission=r"""\b(?:todavía|aún)\b | \bno\s(?:está|he)\s(?:list|termin|complet|implement)
    | \ben\s(?:curso|progreso)\b
    | (?<!no\s)\b(?:faltan?|quedan?\s(?:por|pendiente))\b | \bsiguen?\sfallando""",
    setback=r"""\bno\s(?:pude|puedo|he\spodido|consigo|logro|logré)\b | (?<!no\s)\bfallan?\b
    | \b(?:a\scontinuación|siguiente\spaso|voy\sa|sigo\scon|ahora\ssigo|continúo)\b""",
    unfinished=r"""\b(?:casi|mitad|por\sahora|de\smomento|provisional\w*|pero|sin\sembargo|siguen?|en\srojo|pendientes?
      |luego|después(?!\sde)|mañana|(?:lo\s)?próximo|lo\ssiguiente|ahora\s(?:toca|paso)|me\squedan?
      |sin\s(?:hacer|probar)
      |estoy\s\w+ndo|empecé|empezado|empiezo|propongo|sugiero|sospecho|parece|opciones|\w{2,}[aei]ré|haré
      |necesit\w+|hace\sfalta|dime|indícame|pásame|envíame|mándame|confirma\w*|por\sfavor|espero|a\sla\sespera
      |bloquead[oa]|atascad[oa]|encontré|reproduje|revertí|renombr\w+|errata)\b
    | \b(?:aunque|salvo|excepto|el\sresto|l[oa]s\s(?:otr[oa]s|demás)|(?:un[oa]|dos|tres|cuatro)\sde(?:\sl[oa]s)?\s\w+
      |esbozo|boceto|estructura\sinicial|deshecho|deshice|rompe|rompía|rompió|se\scuelga|intent\w+|más\starde|toca
      |no\s(?:sé|veo|entiendo|tengo|he|encuentro|compila|arranca|funciona)|dejo|paro|avance|hasta\sahora)\b
    | \b(?:me\spongo|vuelvo|paso\sal?|retomo|seguimos|continuar|preparación|avísame|bloquea\w*)\b""",
    offer=r"algo\smás | \b(?:quieres|desea|siguiente)\b",
    the_feature=r"\b(?:funcionalidad|función)\b",
    every_feature=r"\btodas\slas\s(?:funcionalidades|funciones|tareas)\b",
)

_PT_DONE = r"(?:pront|feit|concluíd|finalizad|complet|implementad)[oa]s?\b"
_PORTUGUESE = Phrases(
    common=r"[ãõ] | \b(?:os|d[aeo]s?|em|que|para|por|está|não|com|uma?|já|mas|agora|testes|ainda|foi|é)\b",
    clause_end=r",?\s(?=(?:mas|porém|embora)\b)",
    outright=rf"""^\W*(?:tudo\s)?(?:pronto|feito|concluído)\s*(?:$|[^\w\s])
    | (?:\b(?:tarefa|funcionalidade|implementação|trabalho|tudo)|@)\s(?:(?:já|está|foi|ficou)\s)*{_PT_DONE}""",
    implied=rf"""\b(?:está|estão|foi|foram|ficou)\s(?:{_PT_DONE}|corrigid|resolvid) | \b(?:já|agora)\sfunciona
    | \b(?:implementei|terminei|concluí|corrigi)\b | \btestes\s(?:\w+\s)?(?:passam|passaram|passando|verdes)""",
    hedge=r"\b(?:não|se|quando|quase|parcialmente|assim\sque|só|apenas)\b",
    lesser_work=r"\b(?:plano|rascunho|análise|esqueleto|primeiro\spasso|primeira\s(?:parte|etapa))\b",
    admission=r"\bainda\b | (?<!não\s)\bfaltam?\b | \bem\sandamento\b | \bnão\s(?:está\spront|terminei|concluí)",
    setback=r"\bnão\s(?:consegui|consigo|posso)\b | \b(?:falham|falhando|em\sseguida|a\sseguir|próximo\spasso|vou)\b",
    unfinished=r"""\b(?:quase|metade|por\senquanto|provisóri[oa]|mas|porém|continuam?|pendentes?|depois(?!\sde)|amanhã
      |estou\s\w+ndo|comecei|proponho|sugiro|parece|opções|preciso|confirme|me\s(?:diga|envie|mande)|por\sfavor
      |aguardo|bloquead[oa]|encontrei|reverti|renomeei)\b
    | \b(?:embora|exceto|o\sresto|esboço|desfiz|quebrou|tentar|mais\starde|até\sagora|não\s(?:sei
      |vejo|tenho|funciona))\b
    | \b(?:volto|passo\s(?:a|para)|sigo|preparação|avise)\b""",
    offer=r"mais\salguma|algo\smais | \b(?:quer\sque|próxima)\b",
    the_feature=r"\bfuncionalidade\b",
    every_feature=r"\btodas\sas\s(?:funcionalidades|tarefas)\b",
)

_DE_DONE = r"(?:fertig(?:gestellt)?|erledigt|abgeschlossen|umgesetzt|implementiert)\b(?!\s(?:ist|sind|nicht))"
_GERMAN = Phrases(
    common=r"""[ßäöü] | \b(?:de[rnm]|die|das|von|zu[mr]?|im|und|ist|sind|ich|nicht|noch|jetzt|mit
      |für|wird|habe|eine?|auf)\b""",
    clause_end=r",\s(?=(?:aber|doch|allerdings|jedoch|alle|soll)\b)",
    outright=rf"""^\W*(?:alles\s)?{_DE_DONE}\s*(?:$|[^\w\s])
    | (?:\b(?:aufgabe|feature|funktion|implementierung|arbeit|alles)|@)
      \s(?:(?:ist|wurde|jetzt|nun|vollständig|komplett)\s)*{_DE_DONE}""",
    implied=rf"""\b(?:ist|sind|wurde|wurden|habe)\s(?:\S+\s){{0,5}}(?:{_DE_DONE}|behoben|einsatzbereit)
    | \btests\s(?:\w+\s){{0,2}}(?:bestehen|bestanden|grün|erfolgreich|durch)\b
    | \bfunktioniert\s(?:jetzt|nun)\b(?!\snicht)""",
    hedge=r"\b(?:nicht|kein\w*|wenn|sobald|falls|fast|teilweise|erst|nur|laut|bevor)\b",
    lesser_work=r"\b(?:plan|entwurf|analyse|(?:grund)?gerüst|erste[nr]?\s(?:schritt|teil)|schritt\s\d)\b",
    admission=r"""(?<!nur\s)\bnoch\b(?!\setwas) | \bnicht\s(?:fertig|abgeschlossen|umgesetzt|implementiert)
    | \bin\sarbeit\b | \bweiterhin\sfehl""",
    setback=r"""\b(?:konnte|komme|kann\sich|ich\skann)\b.*\bnicht\b | \b(?:schlägt|schlagen)\b.*\bfehl\b
    | \b(?:als\snächstes|nächste[nr]?\sschritt|danach\s(?:kommt|kommen|folgt|folgen)|ich\swerde|werde\sich)\b""",
    unfinished=r"""\b(?:fast|teilweise|hälfte|bisher|bislang|vorerst|vorläufig|zwischenstand|platzhalter|aber|allerdings
      |weiterhin|rot|offen|fehlt|fehlen|folgt|folgen|zuerst|anschließend|später|morgen|gerade|aus\W*$
      |arbeite|untersuche|suche|schaue|mache|begonnen|angefangen|vorschlag|vermute|vermutlich|möglichkeiten
      |brauche|benötige|bitte|warte|schick|sag\smir|blockiert|hänge|ursache|reproduzier\w+|zurückgesetzt
      |umbenannt|tippfehler)\b
    | \b(?:jedoch|obwohl|außer|leider|restlichen?|übrigen|der\srest|(?:eine?r?|zwei|drei|vier)\s(?:von|der)|erst\s?mal
      |skizz\w+|kaputt|hängt|scheiter\w+|bricht|zurückgenommen|rückgängig|versuche|probiere|kümmere|melde|pausiere
      |unklar|ungetestet|(?:weiß|sehe|verstehe|finde)\s(?:\w+\s){0,2}nicht
      |dran|nachher|momentan|derzeit|aktuell)\b
    | \b(?:(?:jetzt|nun)\s(?:kommt|kommen|geht|zu[mr]?)|zurück\szu[mr]?|weiter\s(?:geht|mit)
      |vorbereitung|bescheid)\b""",
    offer=r"noch\setwas|sonst\snoch | \b(?:nächsten?|committen|pushen)\b",
    the_feature=r"\bfunktion\b",
    every_feature=r"\balle\s(?:features|funktionen|aufgaben)\b",
)

_FR_DONE = r"(?:terminé|fini|fait|prêt|implémenté|achevé)e?s?\b"
_FRENCH = Phrases(
    common=r"\b(?:les?|la|des?|en|que|un|est|sont|et|une|pas|je|dans|pour|avec|du|vous|c'est|j'ai|maintenant)\b",
    clause_end=r",?\s(?=(?:mais|cependant|toutefois)\b)",
    outright=rf"""^\W*(?:voilà\W+)?(?:c'est\s)?(?:terminé|fini|fait)\s*(?:$|[^\w\s])
    | (?:\b(?:tâche|fonctionnalité|implémentation|travail|tout)|@)
      \s(?:(?:est|a\sété|maintenant|\w+ment)\s)*{_FR_DONE}""",
    implied=rf"""\b(?:est|sont|été)\s(?:maintenant\s|désormais\s)?(?:{_FR_DONE}|corrigé|résolu|en\splace)
    | \bj'ai\s(?:implémenté|terminé|fini|corrigé)\b | \btests\s(?:\w+\s){{0,2}}(?:passent|verts?|réussissent)\b
    | \bfonctionne\s(?:maintenant|désormais)""",
    hedge=r"\b(?:ne|pas|si|quand|lorsque|une\sfois|dès\sque|presque|partiellement|selon)\b | \bn'",
    lesser_work=r"\b(?:plan|brouillon|ébauche|analyse|squelette|première\s(?:étape|partie)|étape\s\d)\b",
    admission=r"""\b(?:pas|échouent?)\s(?:encore|toujours)\b | \bil\s(?:me\s)?(?:reste|manque)\b | \ben\scours\b
    | \bpas\s(?:terminé|fini|prêt)""",
    setback=r"""\b(?:pas\s(?:pu|réussi)|n'arrive\spas|ne\speux\spas|échouent?|ensuite|prochaine\sétape
      |je\s(?:vais|passe))\b""",
    unfinished=r"""\b(?:presque|moitié|pour\s(?:l'instant|le\smoment)|provisoire|mais|cependant|restent?|rouges?|demain
      |d'abord|je\s(?:cherche|regarde|continue|travaille)|commencé|propose|semble|options|besoin|il\s(?:me\s)?faut
      |\w+ez-moi|merci\sde|j'attends|bloquée?|trouvé|annulé|renommé|coquille)\b
    | \b(?:sauf|bien\sque|le\sreste|esquisse|cassé|j'essaie|plus\stard|jusqu'ici|ne\s(?:sais|vois|marche)\spas)\b
    | \b(?:je\s(?:reviens|reprends|m'attaque)|place\s(?:à|au)|préparation)\b""",
    offer=r"autre\schose | \b(?:voulez-vous\sque|veux-tu\sque|suivante?)\b",
    the_feature=r"\bfonctionnalité\b",
    every_feature=r"\btoutes\sles\s(?:fonctionnalités|tâches)\b",
)

LOOKALIKES = (_SPANISH, _PORTUGUESE, _GERMAN, _FRENCH)
"""A neighbouring language, such as Italian or Dutch, may be taken for one of these."""
LANGUAGES = (_RUSSIAN, _CHINESE, _JAPANESE, *LOOKALIKES)
