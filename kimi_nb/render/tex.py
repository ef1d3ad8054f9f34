"""Which TeX may reach MathJax. Commands such as \\href, \\style and \\require can load a URL."""

import re

_ALLOWED = frozenset(
    re.findall(
        r"\w+",
        """
        alpha beta gamma delta epsilon varepsilon zeta eta theta vartheta iota kappa lambda mu nu
        xi pi varpi rho varrho sigma varsigma tau upsilon phi varphi chi psi omega Gamma Delta
        Theta Lambda Xi Pi Sigma Upsilon Phi Psi Omega aleph ell hbar imath jmath Re Im wp
        frac dfrac tfrac cfrac binom dbinom tbinom sqrt over choose sum prod coprod int iint iiint
        oint bigcup bigcap bigvee bigwedge bigoplus bigotimes bigsqcup limits nolimits partial nabla
        infty lim limsup liminf sup inf max min arg argmax argmin det dim ker deg gcd hom Pr exp log
        ln lg sin cos tan cot sec csc arcsin arccos arctan sinh cosh tanh coth mod bmod pmod
        times div cdot cdots ldots dots dotsb dotsc vdots ddots pm mp ast star circ bullet oplus
        ominus otimes odot cup cap sqcup setminus wedge vee land lor lnot neg dagger diamond
        le leq leqslant ge geq geqslant ne neq lt gt ll gg approx sim simeq cong equiv propto asymp
        doteq triangleq coloneqq lesssim gtrsim prec succ preceq succeq in notin ni subset supset
        subseteq supseteq subsetneq nsubseteq mid nmid parallel perp not models vdash dashv top bot
        forall exists nexists emptyset varnothing therefore because angle triangle square Box
        blacksquare checkmark prime degree complement backslash colon
        to gets mapsto longmapsto implies impliedby iff rightarrow leftarrow leftrightarrow
        Rightarrow Leftarrow Leftrightarrow longrightarrow longleftarrow Longrightarrow
        Longleftarrow Longleftrightarrow longleftrightarrow uparrow downarrow nearrow searrow
        xrightarrow xleftarrow hookrightarrow rightleftharpoons
        left right middle big Big bigg Bigg bigl bigr Bigl Bigr biggl biggr Biggl Biggr langle
        rangle lfloor rfloor lceil rceil lbrace rbrace lbrack rbrack vert Vert lvert rvert lVert
        rVert hat widehat bar overline underline tilde widetilde vec overrightarrow dot ddot check
        breve acute grave overbrace underbrace overset underset stackrel substack boxed cancel
        text textbf textit textrm texttt textsf mathrm mathbf mathit mathsf mathtt mathbb mathcal
        mathscr mathfrak boldsymbol bm rm bf it cal operatorname mathop mathrel mathbin mbox
        quad qquad hspace enspace phantom vphantom displaystyle textstyle scriptstyle intercal
        begin end hline tag notag nonumber
        """,
    )
)
_HIDING = re.compile(
    r"""\\v?phantom
    | \\hspace (?!\{[\d.]{1,3}(?:em|ex|pt|mm|cm)\}) | \\hspace\{\d\d+[ec]m  # Out of sight.
    | (?:\\!\s*+){4} | \\\\\*?\[ (?![\d.]{1,3}(?:em|ex|pt|mm)\])  # Over other text.
    | \\begin \s*+ \{ (?:sub)?array \} (?!\s*+\{[lcr|: ]*+\})  # Unknown columns are skipped,
    | \\begin \s*+ \{ (?:aligned(?:at)?|gathered) \} \s*+ \[  # and so are unknown options.""",
    re.VERBOSE,
)
_TEXT = re.compile(r"\\text(?:bf|it|rm|tt|sf)?\{[^{}$\\]*+(?:\\[_#&%][^{}$\\]*+)*+\}")
_SPELT_OUT = {
    "bm": r"\boldsymbol",
    "argmax": r"\operatorname*{argmax}",
    "argmin": r"\operatorname*{argmin}",
    "degree": r"^\circ ",
}
_PERCENT = re.compile(r"(\\.)|%", re.DOTALL)


def hides_text(tex: str) -> bool:
    drops_tag = "\\tag" in tex and ("\\notag" in tex or "\\nonumber" in tex)
    return drops_tag or bool(_HIDING.search(tex))


def as_meant(tex: str) -> str:
    """A model writes `50%` and `\\text{order_id}` as text, and commands that MathJax lacks."""
    tex = _PERCENT.sub(lambda match: match[1] or r"\%", tex)
    tex = _TEXT.sub(lambda match: re.sub(r"(?<!\\)[_#&]", r"\\\g<0>", match[0]), tex)
    return re.sub(r"\\(?:([A-Za-z]+)|.)", lambda match: _SPELT_OUT.get(match[1], match[0]), tex)


def is_safe(tex: str) -> bool:
    commands = re.findall(r"\\(?:([A-Za-z]+)|.)", tex, re.DOTALL)
    return all(command in _ALLOWED for command in commands if command)
