"""Python 2 files mean the same under Python 3 as under a real Python 2.7, which also checks the expected values."""

import os
import sys
import textwrap

import pytest
from support import run_mpig

# The body of a function, whose last line gives its result, and what DUMP prints for that.
MEANINGS = [
    ("7 / 2, -7 / 2, 7 / 2.0, True / 2, 1L / 3", "(3,-4,3.5,0,0)"),
    ("a = [9, 9.0]; at = iter([0, 1]); a[at.next()] /= 2; a[next(at)] /= 2\ntuple(a)", "(4,4.5)"),
    ("round(2.5), round(-0.5), round(0.125, 2), round(2.675, 2), round(25, -1), round(7) / 2",
     "(3.0,-1.0,0.13,2.67,30.0,3.5)"),
    ("010, 0, 00, 0xFFL, 10l, 1.05, 1e01, 010.5", "(8,0,0,255,10,1.05,10.0,10.5)"),
    ("1 <> 2, `3`, `1, 2`", "(true,3,(1, 2))"),
    ("str(0.1 + 0.2), str(1 / 3.0), str(2.0), str(1e11), str(12345678901.0), unicode(1e-7)",
     "(0.3,0.333333333333,2.0,1e+11,12345678901.0,1e-07)"),
    ("str = lambda x: x + 1\nstr(1.5)", "2.5"),
    ("None < 0, 0 <= None, None >= None, 5 < 'a', (1, None) < (1, 0), 0 < None < 9, 1 < 2 <= 2",
     "(true,false,true,true,true,false,true)"),
    ("tuple(sorted([3, None, 'a', 1])), max(None, 3), min([2, None]), max('ab', 'c', key=len)", "((,1,3,a),3,,ab)"),
    ("a = [1, 3, 2]; a.sort(lambda x, y: cmp(y, x))\ntuple(a + sorted(a, cmp=cmp, key=abs))", "(3,2,1,1,2,3)"),
    ("d = {'k': 1}\nd.has_key('k'), d.keys()[0], d.values() + [2], d.items()[0], list(d.iteritems())",
     "(true,k,{(1),(2)},(k,1),{(k,1)})"),
    ("d = {1: 1, 2: 2}\nfor k in d.keys(): del d[k]\nlen(d), sum({1: 5}.itervalues()), max({1: 5}.iterkeys())",
     "(0,5,1)"),
    ("from collections import Counter, Mapping\nCounter('aa').items()[0], isinstance({}, Mapping)", "((a,2),true)"),
    ("class D(dict):\n  def keys(self): return 'own'\nclass E(D): pass\nD().keys(), E().keys()", "(own,own)"),
    ("class A: keys = 1; next = 2; message = 3\nA.keys, A().next, A().message", "(1,2,3)"),
    ("map(abs, [-1])[0], map(None, 'a', 'bc'), filter(str.isdigit, 'a1b2'), filter(None, (0, 1)), zip('a', 'b')[0]",
     "(1,{(a,b),(,c)},12,(1),(a,b))"),
    ("range(2) + [5], len(xrange(3)), reduce(max, [1, 2]), unichr(233), isinstance(1L, long)",
     "({(0),(1),(5)},3,2,é,true)"),
    ("isinstance('a', basestring), isinstance(u'a', unicode), unicode('a\\xc3\\xb1o', 'utf-8')", "(true,true,año)"),
    ("'a\\xc3\\xb1o', 'año', u'año\\u00bb', '\\u00bb', ur'\\d\\u00bb', b'x' + 'y', '\\\\u'",
     "(año,año,año»,\\u00bb,\\d»,xy,\\u)"),
    ("b = u'año'.encode('utf-8')\nlen(b), '<' + b, len(b.decode('utf8')), u'año'.encode('ascii', 'ignore').upper()",
     "(4,<año,3,AO)"),
    ("u'añ'.encode('latin-1').decode('latin-1'), 'ab'.encode('hex'), '6162'.decode('hex'), 'año'.decode('utf-8')",
     "(añ,6162,ab,año)"),
    ("sorted([(1, 'b'), (2, 'a')], key=lambda (n, s): s)[0], (lambda a, (b, (c, d)), e=1: a + d + e)(1, (0, (0, 2)))",
     "((2,a),4)"),
    ("def f(a, (b,\n c)): return a + b + c\nf(1, (2, 3))", "6"),
    ("try: raise ValueError, 'no'\nexcept (KeyError, ValueError), e: m = e.message\nm", "no"),
    ("try: int('x')\nexcept StandardError as e: n = 1\nn", "1"),
    ("space = {}; exec 'x = 3' in space\nspace['x']", "3"),
    ("from StringIO import StringIO\nf = StringIO()\nif 1: print >>f, 'a', 1; print >>f\n"
     "print >>f, {1: 'print'}[1] # x\nf.getvalue().replace('\\n', '|')", "a 1||print|"),
    ("print\nprint 'a %d' % 1,\nprint ('a'), 'b'\nprint('a')\nprint '''a\n''', (1,\n2)\n'print 1L <> `x`'",
     "print 1L <> `x`"),
    ("class A(object):\n  def __nonzero__(self): return False\n  def __cmp__(self, o): return 0\nbool(A()), A() == A()",
     "(false,true)"),
    ("import re\nre.sub(r'\\W', '', u'año'), re.findall(r'\\w+', u'año', re.U)[0], re.split(r'(?u)\\W', u'añ o')[0], "
     "re.compile('A', re.I).sub('', 'ab'), re.sub('a', 'b', 'aa', 1)", "(ao,año,añ,b,ba)"),
    ("import hashlib, base64\nh = hashlib.md5('a'); h.update(u'ñ'.encode('utf-8'))\n"
     "h.hexdigest() == hashlib.md5('añ').hexdigest(), hashlib.sha1('').hexdigest()[:4], base64.b64encode('a') + '!'",
     "(true,da39,YQ==!)"),
    ("import urllib, urlparse\nurllib.unquote('a%20b'), urllib.quote_plus('a b'), urlparse.urlparse('//h/p').path",
     "(a b,a+b,/p)"),
    ("import string\n'a,b'.translate(None, ','), 'ab'.translate(string.maketrans('a', 'x')), string.lowercase[:2]",
     "(ab,xb,ab)"),
    ("import sys, itertools\nfrom itertools import izip\nsys.maxint > 9, list(izip('a', 'b')), list(itertools.chain())",
     "(true,{(a,b)},{})"),
    ("import helper, package.inner\nhelper.half(7), package.inner.half(7), helper.exact(7)", "(3,3,3.5)"),
    ("import future_ways\nfuture_ways.QUOTE", "»"),
    ("tabs(1)", "2"),
]  # fmt: skip


def script_of_meanings():
    text = "def tabs(n):\n\tif n:\n                n += 1\n        return n\n"
    for number, (body, _) in enumerate(MEANINGS):
        *steps, result = body.split("\n")
        text += f"def f{number}():\n" + textwrap.indent("\n".join([*steps, f"return {result}\n"]), "    ")
    return text


@pytest.fixture(scope="module", params=["python3", "python2.7"])
def python(request):
    path = sys.executable if request.param == "python3" else os.environ.get("MPIG_PYTHON2")
    return path or pytest.skip("MPIG_PYTHON2 does not name a Python 2.7")


def run(folder, python, script):
    return run_mpig(f"-Dmpig.python={python}", "-e", script, cwd=folder)


@pytest.fixture(scope="module")
def results(python, tmp_path_factory):
    folder = tmp_path_factory.mktemp("python2")
    (folder / "lib/package").mkdir(parents=True)
    (folder / "lib/u.py").write_text(script_of_meanings())
    (folder / "lib/helper.py").write_text("from future_ways import exact\ndef half(n): return n / 2L")
    (folder / "lib/future_ways.py").write_text(
        "from __future__ import division, print_function, unicode_literals\nQUOTE = '\\u00bb'\n"
        "def exact(n): print(n, end=''); return n / 2"
    )
    (folder / "lib/package/__init__.py").write_text("")
    (folder / "lib/package/inner.py").write_text("def half(n): return n / 2")
    (folder / "one").write_text("1\n")
    dumps = "".join(f"DUMP (FOREACH a GENERATE u.f{number}());\n" for number in range(len(MEANINGS)))
    result = run(folder, python, f"REGISTER 'lib/u.py' USING jython AS u; a = LOAD 'one';\n{dumps}")
    assert result.returncode == 0, result.stderr
    assert not list(folder.rglob("*.pyc"))
    return result.stdout.splitlines()


@pytest.mark.parametrize("number", range(len(MEANINGS)))
def test_meaning(results, number):
    assert results[number] == f"({MEANINGS[number][1]})", MEANINGS[number][0]


def test_every_type_comes_back_as_it_went(tmp_path, python):
    schema = (
        "b:boolean, i:int, l:long, f:float, d:double, n:biginteger, m:bigdecimal, at:datetime, s:chararray,"
        "raw:bytearray, map1:map[int], pair:(x:int, y:chararray), bag1:{(z:long)}"
    )
    rows = [
        "true\t-2147483648\t-9223372036854775808\t0.1\t1.0E-300\t-123456789012345678901234567890\t1.50"
        "\t1969-12-31T23:59:59.999-03:30\t😀ñ\tab\t[k#1]\t(1,y)\t{(1),(5000000000)}",
        "false\t255\t65536\tNaN\t-Infinity\t9223372036854775808\t1E+3\t2020-02-29T00:00:00.000Z\tx\tñ\t[]\t(,)\t{}",
        "\t" * 12,
    ]
    (tmp_path / "in").write_text("\n".join(rows) + "\n")
    (tmp_path / "u.py").write_text(f"@outputSchema('t:({schema})')\ndef same(*row): return row")
    result = run(
        tmp_path,
        python,
        f"""REGISTER u.py USING jython; a = LOAD 'in' AS ({schema});
            STORE (FOREACH a GENERATE FLATTEN(same(*))) INTO '-';""",
    )
    assert (result.stderr, result.stdout.split("\n")[:-1]) == ("", rows)


def test_subclasses_and_iterables_are_pig_values(tmp_path, python):
    (tmp_path / "in").write_text("1\n")
    (tmp_path / "u.py").write_text(
        """import array, collections, datetime
class Name(unicode): pass
def values():
    return (collections.namedtuple('P', 'x y')(1, 2), collections.OrderedDict(k=set([1])), Name(u'ñ'),
            (n for n in [7]), datetime.date(2020, 7, 1), array.array('b', [97]), bytearray(), {1: frozenset()})"""
    )
    script = """SET pig.datetime.default.tz 'Europe/Paris'; REGISTER u.py USING jython;
                DUMP (FOREACH (LOAD 'in') GENERATE values());"""
    result = run(tmp_path, python, script)
    assert result.stdout == "(((1,2),[k#{(1)}],ñ,{(7)},2020-07-01T00:00:00.000+02:00,a,,[1#{}]))\n", result.stderr


def test_a_traceback_has_the_file_as_it_was_written(tmp_path, python):
    (tmp_path / "in").write_text("1\n0\n")
    (tmp_path / "u.py").write_text("def f(n):\n    print 'saw', (n,\n        0)\n    return 1L / n\n")
    result = run(tmp_path, python, "REGISTER u.py USING jython; DUMP (FOREACH (LOAD 'in' AS n:int) GENERATE f(n));")
    assert (result.returncode, result.stdout) == (2, "")
    assert result.stderr.startswith("saw (1, 0)\nsaw (0, 0)\n-e:1:73: error: f: ZeroDivisionError")
    assert '  File "u.py", line 4, in f\n    return 1L / n\n    1 | REGISTER' in result.stderr
    assert result.stderr.endswith('  hint: it was given "(0)"\n  hint: the row is at in:2\n')


@pytest.mark.parametrize(
    "source",
    [
        "\ufeffdef f():\r\n    print 1\r\n    return u'ñ'".encode(),
        "# -*- coding: latin-1 -*-\ndef f():\n    print 1\n    return u'ñ'\n".encode("latin-1"),
        "def f():\r    print 1\r    return u'ñ' # it's\r\r  ".encode(),
    ],
)
def test_files_as_editors_save_them(tmp_path, python, source):
    (tmp_path / "in").write_text("1\n")
    (tmp_path / "año f.py").write_bytes(source)
    result = run(
        tmp_path, python, "REGISTER 'año f.py' USING streaming_python; DUMP (FOREACH (LOAD 'in') GENERATE f());"
    )
    assert (result.stderr, result.stdout) == ("1\n", "(ñ)\n")


def test_a_syntax_error_shows_only_its_own_line(tmp_path, python):
    (tmp_path / "u.py").write_text("print 1\nn = 1L +\n")
    result = run(tmp_path, python, "REGISTER u.py USING jython;")
    assert result.returncode == 6
    assert 'invalid syntax\nTraceback (most recent call last):\n  File "u.py", line 2\n    n = 1L +\n' in result.stderr
