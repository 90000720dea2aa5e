"""Numbers, in digits of any convention or in words."""

import re
import unicodedata
from contextlib import suppress
from functools import lru_cache

from skillstream.skills.text.template import fold
from skillstream.skills.text.values.doubt import only
from skillstream.skills.text.values.moment import Moment

SPELLED = re.compile(r"-?[0-9]+(?:\.[0-9]+)?")
_MAYBE_GROUPED = re.compile(r"-?[1-9]\d{0,2}\.\d{3}")
_WITH_SEPARATORS = re.compile(r"-?(?:\d+(?:[.,' ]\d+)+|\.\d+)")
_CONVENTIONS = ("en", "de", "fr", "de_CH", "en_IN")
"""One locale for each common way to group digits and mark decimals."""

_HAN_NUMERAL = re.compile(
    r"\d+(?:\.\d+)?[万亿]|(?<![周期拜])[零〇一二两三四五六七八九十][零〇一二两三四五六七八九十百千万亿]*(?!刻)"
)
_MIXED = re.compile(r"[万亿千百][零〇]?\d|\d[万亿][零〇一二两三四五六七八九十]")
"""As in "1万5". Converted piece by piece it would be another number, so it is not read at all."""
_NUMBER_WORDS = {
    "en": re.compile(
        r"\b(?:zero|one|two|thr|thir|four|fort|fi[vfr]|six|seven|eigh|nin|ten|eleven|twe|hundred|thousand|million)"
    ),
    "de": re.compile(r"\b(?:null|ein|zw|dr[ei]|vier|fünf|sech|sieb|acht|neun|zehn|elf|erste|hundert|tausend)"),
}
"""How number words begin. Text with none of these is spared the parsers."""


@lru_cache(maxsize=4096)
def in_digits(text: str) -> str:
    """The text folded, with its number words as digits: "Half past seven" becomes "half past 7"."""
    text = fold(unicodedata.normalize("NFKC", text)).replace("−", "-")
    if _MIXED.search(text):
        return text
    if _HAN_NUMERAL.search(text):
        return _HAN_NUMERAL.sub(lambda found: _from_han(found[0]), text)
    for language, word in _NUMBER_WORDS.items():
        if word.search(text):
            from text_to_num import alpha2digit

            # Folding spells ß as ss, and "second" is a unit far more often than a rank.
            spaced = re.sub("(?<=[a-z])-(?=[a-z])", " ", text.replace("dreissig", "dreißig"))
            parts = re.split(r"(\bseconds?\b)", spaced)
            text = "".join(part if at % 2 else alpha2digit(part, language, 0) for at, part in enumerate(parts))
    return text


def _from_han(numeral: str) -> str:
    import cn2an

    try:
        number = cn2an.cn2an(numeral, "smart")
    except (ValueError, KeyError):
        return numeral
    # "三四" is "three or four". Only a year or a padded minute is read digit by digit.
    if re.fullmatch("[一二两三四五六七八九]{2}", numeral) or re.search(
        "[一二两三四五六七八九]{2}[十百千万]|[十百千][一二两三四五六七八九]{2}", numeral
    ):
        return numeral
    return str(int(number) if number == int(number) else number)


def read_number(text: str, moment: Moment) -> str | None:
    if SPELLED.fullmatch(text) and not _MAYBE_GROUPED.fullmatch(text):
        return text
    if any(unicodedata.category(char) == "No" for char in text):
        return None  # "10²" would be folded to 102
    digits = re.sub(r"^(?:minus |负)", "-", in_digits(text)).removeprefix("+")
    digits = re.sub(r"^a (?=10+$)", "", digits)
    if whole := re.fullmatch("(.+)点([零一二三四五六七八九]+)", text):
        decimals = "".join(map(_from_han, whole[2]))
        digits = f"{digits.partition('点')[0]}.{decimals}"
        return digits if SPELLED.fullmatch(digits) else None
    if re.fullmatch(r"-?[0-9]+", digits):
        return digits
    # Two numbers in words, as in "five two hundred", are not one number with a space in it.
    if not _WITH_SEPARATORS.fullmatch(digits) or (" " in digits and not text[-1].isdigit()):
        return None
    readings = {reading for locale in _CONVENTIONS if (reading := _by_convention(digits, locale))}
    if len(readings) > 1 and (locale := moment.conventions()) and (own := _by_convention(digits, str(locale))):
        return own
    return only(text, readings)


def _by_convention(digits: str, locale: str) -> str | None:
    from babel.numbers import NumberFormatError, format_decimal, get_decimal_symbol, get_group_symbol, parse_decimal

    group, point = get_group_symbol(locale), get_decimal_symbol(locale)
    digits = digits.replace(" " if group.isspace() else "'" if group in "'’" else group, group)
    whole, _, decimals = digits.partition(point)
    whole += "0" * (whole in ("", "-"))
    with suppress(NumberFormatError, ArithmeticError):
        number = parse_decimal(whole, locale)
        # Babel's own strict mode lets misplaced separators through when the decimals end in a zero.
        if whole in (str(number), format_decimal(number, locale=locale)):
            spelled = f"{number}.{decimals}" if decimals else str(number)
            return spelled if SPELLED.fullmatch(spelled) else None
    return None
