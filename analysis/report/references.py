"""The works that a report may cite."""

import html
import re

_WORKS = {
    "Bates et al. 2015": "Bates, D., Mächler, M., Bolker, B. & Walker, S. (2015). Fitting linear "
    "mixed-effects models using lme4. Journal of Statistical Software, 67(1), 1–48.",
    "Besag & Clifford 1991": "Besag, J. & Clifford, P. (1991). Sequential Monte Carlo p-values. "
    "Biometrika, 78, 301–304.",
    "Boothroyd & Nittrouer 1988": "Boothroyd, A. & Nittrouer, S. (1988). Mathematical treatment of "
    "context effects in phoneme and word recognition. Journal of the Acoustical Society of "
    "America, 84, 101–114.",
    "Brooke & Scott 1994": "Brooke, N. M. & Scott, S. D. (1994). PCA image coding schemes and "
    "visual speech intelligibility. Proceedings of the Institute of Acoustics.",
    "Clark 1973": "Clark, H. H. (1973). The language-as-fixed-effect fallacy: a critique of "
    "language statistics in psychological research. Journal of Verbal Learning and Verbal "
    "Behavior, 12, 335–359.",
    "Cooke et al. 2006": "Cooke, M., Barker, J., Cunningham, S. & Shao, X. (2006). An audio-visual "
    "corpus for speech perception and automatic speech recognition. Journal of the Acoustical "
    "Society of America, 120, 2421–2424.",
    "de Leeuw 2015": "de Leeuw, J. R. (2015). jsPsych: a JavaScript library for creating "
    "behavioral experiments in a Web browser. Behavior Research Methods, 47, 1–12.",
    "Geirhos et al. 2020": "Geirhos, R., Meding, K. & Wichmann, F. A. (2020). Beyond accuracy: "
    "quantifying trial-by-trial behaviour of CNNs and humans by measuring error consistency. "
    "Advances in Neural Information Processing Systems, 33.",
    "Holm 1979": "Holm, S. (1979). A simple sequentially rejective multiple test procedure. "
    "Scandinavian Journal of Statistics, 6, 65–70.",
    "Huynh & Feldt 1976": "Huynh, H. & Feldt, L. S. (1976). Estimation of the Box correction for "
    "degrees of freedom from sample data in randomized block and split-plot designs. Journal of "
    "Educational Statistics, 1, 69–82.",
    "Kaernbach 1991": "Kaernbach, C. (1991). Simple adaptive testing with the weighted up-down "
    "method. Perception & Psychophysics, 49, 227–229.",
    "Korn & Graubard 1998": "Korn, E. L. & Graubard, B. I. (1998). Confidence intervals for "
    "proportions with small expected number of positive counts estimated from survey data. Survey "
    "Methodology, 24, 193–201.",
    "Lucey et al. 2000": "Lucey, S., Sridharan, S. & Chandran, V. (2000). An improvement of "
    "automatic speech reading using an intensity to contour stochastic transformation. Speech "
    "Research Laboratory, Queensland University of Technology.",
    "Miller & Nicely 1955": "Miller, G. A. & Nicely, P. E. (1955). An analysis of perceptual "
    "confusions among some English consonants. Journal of the Acoustical Society of America, 27, "
    "338–352.",
    "Milne et al. 2021": "Milne, A. E., Bianco, R., Poole, K. C., Zhao, S., Oxenham, A. J., "
    "Billig, A. J. & Chait, M. (2021). An online headphone screening test based on dichotic pitch. "
    "Behavior Research Methods, 53, 1551–1562.",
    "Peirce et al. 2019": "Peirce, J., Gray, J. R., Simpson, S., MacAskill, M., Höchenberger, R., "
    "Sogo, H., Kastman, E. & Lindeløv, J. K. (2019). PsychoPy2: experiments in behavior made easy. "
    "Behavior Research Methods, 51, 195–203.",
    "Satterthwaite 1946": "Satterthwaite, F. E. (1946). An approximate distribution of estimates "
    "of variance components. Biometrics Bulletin, 2, 110–114.",
    "Schuirmann 1987": "Schuirmann, D. J. (1987). A comparison of the two one-sided tests "
    "procedure and the power approach for assessing the equivalence of average bioavailability. "
    "Journal of Pharmacokinetics and Biopharmaceutics, 15, 657–680.",
    "Sumby & Pollack 1954": "Sumby, W. H. & Pollack, I. (1954). Visual contribution to speech "
    "intelligibility in noise. Journal of the Acoustical Society of America, 26, 212–215.",
    "Watson 2017": "Watson, A. B. (2017). QUEST+: a general multidimensional Bayesian adaptive "
    "psychometric method. Journal of Vision, 17(3), 10.",
}


def references(text: str) -> list[str]:
    """Return the works that some HTML cites, as "Clark 1973" or "Clark (1973)"."""
    plain = re.sub(r"[()]", "", html.unescape(text))
    return [work for citation, work in _WORKS.items() if citation in plain]
