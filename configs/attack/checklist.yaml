name: checklist
