"""Passwords on command lines, where a single letter or a position is all that marks one."""

import re

from bridge.events.scrub.secrets import UNLIKE_A_NAME, UNLIKE_A_WORD, mask_after

# How far after a program's name its flags are looked for, also on lines that a backslash continues.
_ARGUMENTS = r"(?:\.exe)?(?=[ '\"])(?:[^\n]|(?<=\\)\n){0,300}?"
# Between a flag and its value, also in a printed list: ['-P', 'x'].
_THEN = r"""(?:["'],[ ]?|[ ]++(?:\\\n[ ]*+)?+)"""
_NEW_WORD = r"""(?<=[ '"])"""
_FLAGS = {
    "sqlcmd bcp osql isql tsql sqsh zip unzip mosquitto_pub mosquitto_sub": rf"-P{_THEN}?+",
    "mysql mysqldump mysqladmin mysqlimport mysqlsh mariadb mariadb-dump 7z 7za rar unrar": r"-p(?=[^\s'\"]|['\"]\w)",
    "sshpass mongo mongosh mongodump mongorestore mongoexport mongoimport beeline cqlsh hdbsql login": rf"-p{_THEN}?+",
    # With a space, what follows may be the database.
    "mysql mysqldump mariadb": rf"-p[ ]++(?={UNLIKE_A_WORD})",
    "redis-cli": rf"-a{_THEN}",
    "ldapsearch ldapmodify ldapadd vsql": rf"-w{_THEN}",
    "openssl": rf"-[kK]{_THEN}",
    "keytool jarsigner": rf"-(?:src|dest)?(?:store|key)pass{_THEN}",
    "curl wget lftp": rf"(?:-[uU]|--(?:proxy-)?user=?){_THEN}?+['\"]?[\w.@\\-]{{0,100}}+[:,]",
    "smbclient": rf"-U{_THEN}?+[\w.@\\/-]{{1,100}}+%",
}
_PROGRAMS = "|".join(rf"(?:{names.replace(' ', '|')}){_ARGUMENTS}{_NEW_WORD}{flag}" for names, flag in _FLAGS.items())
_BEFORE_PASSWORD = re.compile(
    rf"""(?<![\w-])(?:{_PROGRAMS})(?!-)"""
    # Whatever the program, -p beside a user is no port unless it is a number.
    rf"""|{_NEW_WORD}-[uU]{_THEN}[\w.@\\'"-]{{1,100}}+,?[ ]++['"]?-[pP]{_THEN}"""
    rf"""(?!-|['"]?\d++(?!\w)|/)(?={UNLIKE_A_WORD})"""
    rf"""|{_NEW_WORD}-[pP]{_THEN}(?=['"]?{UNLIKE_A_NAME})"""
    rf"""|{_NEW_WORD}--(?:sse-c-)?key{_THEN}(?![\w.-]*+/|\S*\.(?:pem|key|json|p12)\b)(?=\S{{8}})(?={UNLIKE_A_WORD})"""
    r"""|\bhtpasswd[ ]++-[a-zA-Z]*b[a-zA-Z]*+[ ]++\S++[ ]++\S++[ ]++"""
    r"""|\becho[ ]++(?:-n[ ]++)?(?=[^|\n]{1,300}+\|[^\n]{0,300}?(?:--password-stdin|sudo[ ]-S))"""
)
# These two begin with fixed text, so they pass over ordinary text many times faster than the rest.
_PASSWORD_FLAG = re.compile(
    r"""-(?<=[ '"]-)(?:[PpawkKuUbSsd]|[a-zA-Z]{1,3}b|-(?:user|proxy-user|key|sse-c-key|password-stdin))"""
)
_ORACLE_HINT = re.compile(r"sql[plc]|pdp |rman |userid=")
_ORACLE_LOGIN = re.compile(
    r"""((?:\b(?:sqlplus|sqlldr|expdp|impdp|rman|sqlcl)(?:[ ]++(?:-\w++|target))*+[ ]++|\buserid=)['"]?[\w$#]++/)"""
    r"""(?:"[^"\n]*+"|[^\s@'"]++)""",
    re.IGNORECASE,
)
# What stands before a password that has no flag.
_POSITIONS = (
    r"connect to \S++ user \S++ using ",
    rf"redis-cli{_ARGUMENTS} auth ",
    r"rabbitmqctl (?:add_user|change_password|authenticate_user) \S++ ",
    r"mc (?:alias set|config host add) \S++ \S++ \S++ ",
    rf"mysqladmin{_ARGUMENTS} password ",
    rf"net use{_ARGUMENTS} /user:\S++ (?![/*])",
    r"logon [\w.-]++/[\w.@-]++, ?+",
    rf"isql (?:-v )?+\w\S*+ \w\S*+ (?={UNLIKE_A_WORD})",
)
_POSITION_HINT = re.compile(r"connect to|redis-cli|rabbitmqctl|mc [ac]|mysqladmin|net use|logon |isql ")
_POSITIONAL = re.compile(rf"(?<![\w-])(?:{'|'.join(_POSITIONS)})", re.IGNORECASE)
# A line of .pgpass: host:port:database:user:password.
_PGPASS = re.compile(r"(?<![^\s'\"])[\w.*-]++:(?:\d{4,5}|\*):[\w*-]++:[A-Za-z_][\w.@-]*+:(?!/)")


def mask_commands(text: str) -> str:
    if _PASSWORD_FLAG.search(text):
        text = mask_after(_BEFORE_PASSWORD, text)
    if _POSITION_HINT.search(lowered := text.lower()):
        text = mask_after(_POSITIONAL, text)
    if "/" in text and _ORACLE_HINT.search(lowered):
        text = _ORACLE_LOGIN.sub(r"\1***", text)
    return mask_after(_PGPASS, text) if text.count(":") > 3 else text
