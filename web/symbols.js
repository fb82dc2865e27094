// LaTeX's commands and their characters.

const table = (text) => new Map(text.trim().split(/\s+/).map((entry) => entry.split("=")));

export const letters = table(`
  alpha=α beta=β gamma=γ delta=δ epsilon=ϵ varepsilon=ε zeta=ζ eta=η theta=θ vartheta=ϑ iota=ι
  kappa=κ lambda=λ mu=μ nu=ν xi=ξ pi=π varpi=ϖ rho=ρ varrho=ϱ sigma=σ varsigma=ς tau=τ upsilon=υ
  phi=ϕ varphi=φ chi=χ psi=ψ omega=ω hbar=ℏ hslash=ℏ ell=ℓ imath=ı partial=∂`);

export const uprightLetters = table(`
  Gamma=Γ Delta=Δ Theta=Θ Lambda=Λ Xi=Ξ Pi=Π Sigma=Σ Upsilon=Υ Phi=Φ Psi=Ψ Omega=Ω infty=∞ nabla=∇
  emptyset=∅ varnothing=∅ aleph=ℵ Re=ℜ Im=ℑ AA=Å angstrom=Å degree=° prime=′ angle=∠ triangle=△
  square=□ Box=□ odot=⊙ dagger=† ldots=… dots=… cdots=⋯ vdots=⋮ ddots=⋱ %=% $=$ #=# &=& _=_`);

export const operators = table(`
  times=× cdot=⋅ div=÷ pm=± mp=∓ ast=∗ star=⋆ circ=∘ bullet=∙ oplus=⊕ ominus=⊖ otimes=⊗ wedge=∧
  land=∧ vee=∨ lor=∨ neg=¬ cap=∩ cup=∪ setminus=∖ le=≤ leq=≤ leqslant=⩽ ge=≥ geq=≥ geqslant=⩾ lt=<
  gt=> ne=≠ neq=≠ ll=≪ gg=≫ approx=≈ sim=∼ simeq=≃ cong=≅ equiv=≡ propto=∝ lesssim=≲ gtrsim=≳
  perp=⊥ parallel=∥ mid=∣ in=∈ notin=∉ subset=⊂ subseteq=⊆ supset=⊃ supseteq=⊇ forall=∀ exists=∃
  therefore=∴ because=∵ to=→ rightarrow=→ leftarrow=← gets=← leftrightarrow=↔ Rightarrow=⇒
  Leftarrow=⇐ Leftrightarrow=⇔ implies=⟹ iff=⟺ longrightarrow=⟶ Longrightarrow=⟹ mapsto=↦
  uparrow=↑ downarrow=↓ rightleftharpoons=⇌ leftrightharpoons=⇋ rightleftarrows=⇄ colon=:
  int=∫ iint=∬ iiint=∭ oint=∮`);

export const fences = table(`
  {={ }=} lbrace={ rbrace=} langle=⟨ rangle=⟩ lfloor=⌊ rfloor=⌋ lceil=⌈ rceil=⌉ vert=| lvert=|
  rvert=| |=‖ Vert=‖ lVert=‖ rVert=‖`);

// In display style, their scripts stand above and below.
export const bigOperators = table(`sum=∑ prod=∏ bigcup=⋃ bigcap=⋂ lim=lim max=max min=min sup=sup inf=inf`);

export const functions = new Set(`sin cos tan cot sec csc arcsin arccos arctan sinh cosh tanh coth exp
  ln log lg det dim ker arg deg gcd mod bmod Pr`.split(/\s+/));

export const accents = table(`hat=ˆ widehat=ˆ tilde=˜ widetilde=˜ bar=¯ vec=→ overrightarrow=→ dot=˙ ddot=¨`);

// In em.
export const spaces = table(`,=0.17 :=0.22 ;=0.28 !=0 quad=1 qquad=2`).set(" ", "0.25");

// The fences of each environment.
export const environments = table(`
  matrix=.. smallmatrix=.. array=.. pmatrix=() bmatrix=[] Bmatrix={} vmatrix=|| Vmatrix=‖‖ cases={.
  aligned=.. align=.. align*=.. split=.. gathered=.. equation=.. equation*=..`);
