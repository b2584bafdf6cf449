"""The four parts of the tract, and the three landmarks between them.

Organs are numbered 0 to 3. Landmark k is the first entry into organ k + 1.
"""

ORGANS = ("oesophagus", "stomach", "small_bowel", "colon")
ORGAN_TITLES = ("Mouth and oesophagus", "Stomach", "Small bowel", "Colon")
LANDMARKS = ("gastric", "duodenal", "caecal")
LANDMARK_TITLES = tuple(f"First {name} image" for name in LANDMARKS)
OESOPHAGUS, STOMACH, SMALL_BOWEL, COLON = range(4)
GASTRIC, DUODENAL, CAECAL = range(3)
