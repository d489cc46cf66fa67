"""The words that headings use, in the languages that we have met. Cells decide first; these break ties."""

import re
from functools import lru_cache


@lru_cache(maxsize=20_000)
def words_of(text: str) -> str:
    """ "TagName", "tag_name" and "TAG NAME" all give "tag name"."""
    spaced = re.sub(r"(?<=[a-z]{2})(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})", " ", text)
    return " ".join(re.findall(r"[^\W_]+|#", spaced.casefold()))


class Words:
    """A pattern over a text's words. A space in it matches a space or none."""

    def __init__(self, pattern: str) -> None:
        pattern = pattern.replace(" ", r"\s?")
        self._whole = re.compile(pattern)
        self._part = re.compile(rf"(?<![a-z])(?:{pattern})(?![a-z])")

    def are(self, text: str) -> bool:
        return bool(self._whole.fullmatch(words_of(text)))

    def occur_in(self, text: str) -> bool:
        return bool(self._part.search(words_of(text)))


_ID = "( (id|ids|no|nr|num|number|nummer|name|code|ref|#))*"
_BATCH = "batch|lot|run|charge|chargen|experiment|exp|fermentation|culture|ansatz|versuch|lote|partij"
_TIME = (
    "time|date|stamp|datum|zeit|zeitpunkt|zeitstempel|uhrzeit|temps|heure|fecha|hora|tiempo|tijd|age|alter|"
    "elapsed|duration|dauer|laufzeit|eft|epoch|days?|hours?|hrs?|minutes?|seconds?|timepoint"
)
_OF_TIME = (
    f"{_BATCH}|process|prozess|sample|sampling|phase|step|local|utc|gmt|unix|since|post|after|from|of|in|"
    "start|inoc|inoculation|cultivation|relative|rel|abs|absolute|total|point|log|logged|string|excel|serial|"
    r"\b(h|d|s|ms|mins?|secs?)\b"
)

BATCH = Words(f"({_BATCH}){_ID}|id (batch|lot)|批次号?|批号")
VESSEL = Words(
    f"(vessel|(bio)?rea[ck]tor|ferment[eo]r|tank|equipment|station|kessel|location|sampl(e|ing) point){_ID}"
    "|unit (id|no|name|number)|process unit|罐号|发酵罐"
)
SAMPLE = Words(f"(sample|probe|proben|specimen|échantillon|muestra){_ID}|样[本品](号|编号|名称)")
PHASE = Words(
    "((batch|process|recipe|current|active|unit|run) )?"
    f"(phase|stage|step|state|status|operation|fase){_ID}|阶段"
)
BATCH_TAG = Words(r".*\b(batch|lot|charge) (id|no|nr|name|number)|batch")
PHASE_TAG = Words(r".*\bphase( name)?|(batch|unit) (state|status)")
TIME = Words(
    f"(({_OF_TIME}) )*({_TIME})( ({_TIME}|{_OF_TIME}))*|"
    "ts|t|t stamp|t (h|hr|d|min|sec)|time(h|s)|.*(时间|日期)"
)
AGE = Words(f"age|alter|eft|elapsed|inoc|inoculation|cultivation|process|prozess|{_BATCH}")
PART_OF_BATCH = Words("phase|step")
DRAWN = Words("drawn|draw|sampled?|sampling|collect(ed|ion)|taken|probenahme|entnahme|采样|取样")
REPORTED = Words(
    "report(ed)?|results?|approv(ed|al)|released?|authori[sz]ed|completed?|entered|analy[sz](ed|is)|"
    "received|known|measured|tested"
)
START = Words("start(ed)?( time| date)?|begin|beginn|from|von|début|debut|inicio|inoculat(ed|ion)|开始")
END = Words("end(ed)?( time| date)?|ende|stop(ped)?( time)?|finish(ed)?|to|until|bis|fin|harvest(ed)?|结束")
UTC = Words("utc|gmt")
COUNTER = Words(
    r"#|no|nr|id|index|idx|row( no| number)?|record( no| number)?|line|seq|unnamed \d+|rep(licate)?|序号"
)
REMARK = Words("(comments?|notes?|remarks?|operator|user|analyst|bemerkung|kommentar|备注)( .*)?")

NAME = Words(
    "(tag|var|variable|signal|point|item|channel|parameter|param|analyte|analysis|test|assay|component|"
    f"measurement|sensor|attribute|property|metric|determination|messstelle){_ID}( path)?|(ip )?name|path|"
    "field|value id|位号|测点|项目"
)
VALUE = Words(r"(\w+ )?(value|result|reading|wert|messwert|ergebnis|valeur|valor)|val|v|.*value|数?值|结果")
UNIT = Words(r"(\w+ )?(units?|uom|einheit|unité)( of measure(ment)?)?|eu|egu|单位")
FLAG = Words(
    r".*\bq status|(.*\b|opc)(quality|qual|validity|valid|status|qstatus|flag|qualität)"
    "( (code|flag|detail|id))?|"
    "(is )?(good|bad)|questionable|data integrity|q|质量"
)
GOOD = Words("good( .*)?|ok|valid|gut|normal|approved|authori[sz]ed|released|192")
BAD = Words(
    "bad|uncertain|invalid|fail(ed|ure)?|error|fault|questionable|suspect|doubtful|rejected|cancell?ed|void|"
    "stale|schlecht"
)

ASSAY = Words(
    "od|optical density|biomass|[cd][cd]w|wcw|dry (cell )?weight|vcd|tcd|viab(le|ility)|cell (count|density)|"
    "tit(er|re)|product|protein|gluc(ose)?|glc|lac(tate)?|acetate|(acetic|citric|lactic) acid|ethanol|etoh|"
    "glycerol|gln|glu|glutam(ine|ate)|ammoni(a|um)|nh4|osm(o|olality)?|purity|potency|yield|activity|hplc|"
    "off line|at line|lab"
)
SAYS_OFFLINE = Words("off line|at line")
OFFLINE = Words(r"off line|at line|od \d{3}( nm)?")
CONTROLLED = Words(
    "ph|pv|sp|set point|out|output|on line|probe|sensor|flow|rate|feed|pump|valve|speed|rpm|temp(erature)?|"
    "pressure|stirr(er|ing)?|agitat(or|ion)|aeration|air|do|off gas|level|torque|power|total|added|jacket"
)
INITIAL = Words(
    "init(ial)?|start(ing)?|inoc(ulum|ulation)?|seed|pre culture|set point|sp|target|planned|charged?|"
    "medium|anfangs?|初始"
)
OUTCOME = Words("final|end|harvest(ed)?|yield|tit(er|re)|result|purity|potency|achieved|produced")
SUMMARY = Words(
    "(grand )?total|sum(me)?|average|avg|mean|mittelwert|min(imum)?|max(imum)?|st(d)? dev|count|合计|平均"
)
END_OF_BATCH = Words("final|end|harvest|eof|eop")

BETWEEN_BATCHES = Words(
    "idle|cip|sip|clean(ing)?|steril[a-z]*|stand by|off|stop(ped)?|empty|finished|completed?|done|ended|"
    "none|inactive|not running|maintenance|aborted|false"
)
BEFORE_BATCH = Words(
    "prep[a-z]*|set up|calib[a-z]*|fill(ing)?|heat(ing)?( up)?|cool(ing)?( down)?|wait(ing)?|ready|"
    "equilib[a-z]*|pre inoc[a-z]*|init[a-z]*|medi(a|um)|vorbereitung|hold"
)

TIME_UNITS = {
    "d": "d|days?|tage?|天",
    "h": "h|hrs?|hours?|std|stunden|eft|小时",
    "min": "mins?|minutes?|minuten|分钟",
    "s": "s|secs?|seconds?|sekunden|秒",
    "ms": "ms|msec|milliseconds?",
}
_UNIT_ATOM = (
    r"[mµμunkcdh]?(?:g|l|m|mol|s|v|a|w|pa|bar|nm|hz|osm|j)[23²³]?|°\s?[cfk]|º[cf]|℃|deg\.?\s?[cf]?|[cfk]|%.*|.*%|"
    r"ph|rpm|[sn]?lp[mh]|[sn]l|sccm|vvm|psi[ag]?|bar[ag]|mmhg|pp[mb]|au|od|cells|i?u|ntu|min|sec|hrs?|hours?|"
    r"days?|minutes?|seconds?|h|d|t|1|-|dimensionless|unitless|x?10\^?\d+\s?\w*|e\d\s?\w*"
)
_UNIT = re.compile(rf"(?:{_UNIT_ATOM})(?:\s?[/*·]\s?[\w^ ]{{1,8}})*", re.IGNORECASE)


def last_part(tag: str) -> str:
    """ "BatchID" of "Plant/R1.BatchID.PV"."""
    return re.split(r"[./\\:|]", tag.removesuffix(".PV").removesuffix(".CV"))[-1]


def starts_batch(phase: str) -> bool:
    return not (ends_batch(phase) or BEFORE_BATCH.are(phase))


def ends_batch(phase: str) -> bool:
    return phase == "0" or BETWEEN_BATCHES.are(phase.rstrip("0123456789"))


def is_unit(text: str) -> bool:
    return len(text) <= 20 and bool(_UNIT.fullmatch(text.strip("()[] ")))


def time_unit(text: str) -> str | None:
    """The unit of time that a heading names, as a key of `HOURS_IN`."""
    for word in reversed(words_of(text).split()):
        for unit, spellings in TIME_UNITS.items():
            if re.fullmatch(spellings, word):
                return unit
    return None
