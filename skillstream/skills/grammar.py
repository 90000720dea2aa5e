"""The small words of requests, in English, German and Chinese."""

import re

_FUNCTION_WORDS = (
    "and or but then also plus if unless when whenever while until once after before because since so not no never "
    "don't dont doesn't isn't won't without except only instead rather than with for from to into in on off at by as "
    "via per which that who whose where it its them this these those is are was be all any every each both everyone "
    "everything nothing none some same other another again twice too please thanks now later today tonight tomorrow "
    "yesterday next last first my your his her their our the delete remove add create make set change rename edit "
    "move send open close save cancel turn assign give log und oder aber dann auch wenn falls sobald bis nach vor "
    "weil nicht kein keine nie ohne außer nur statt mit für von zu im um am aus als alle jeden es nochmal bitte jetzt "
    "heute morgen lösche löschen entferne "
)
FUNCTION_WORDS = frozenset(_FUNCTION_WORDS.split())
"""Words that can join a second task, a condition or a negation to a value, or stand for a value in its place."""

FUNCTION_CHARACTERS = re.compile("然后|并|和|或|但|如果|除|不|别|没|再|之后|之前|所有|全部|每|删|今天|明天|请")
